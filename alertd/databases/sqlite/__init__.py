"""SQLite files that belong to an application."""
