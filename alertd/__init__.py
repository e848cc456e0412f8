"""Daemons that mail the errors in a table, losing none and flooding no one."""

__version__ = "0.3.0"
