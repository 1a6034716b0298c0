"""`python -m gatewright`."""

from gatewright.cli.main import main

main()
