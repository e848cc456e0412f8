"""Runs the command line, for `python -m alertd`."""

from alertd.cli import main

main()
