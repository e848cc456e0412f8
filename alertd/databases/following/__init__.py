"""Reading each row of a table once: by its rising key if it has one, and else by its time."""
