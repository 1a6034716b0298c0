"""`build` inside a codebase: modules to instantiate, a team's conventions, and a design to change."""
