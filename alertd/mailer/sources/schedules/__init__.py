"""Whether scheduled jobs run at all. A job that does not leaves nothing in the journal."""
