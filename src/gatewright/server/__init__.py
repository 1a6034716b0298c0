"""The tools of Gatewright, served to coding agents over the Model Context Protocol."""
