"""Stack traces: their frames, which of those are the application's own, and what was thrown."""
