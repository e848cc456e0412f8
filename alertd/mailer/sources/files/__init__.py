"""Log files as a source."""
