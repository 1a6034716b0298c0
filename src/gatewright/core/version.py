"""The version of Gatewright."""

__version__ = "0.1.0"
