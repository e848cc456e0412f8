"""Letting other tools watch alertd: a heartbeat, and metrics."""
