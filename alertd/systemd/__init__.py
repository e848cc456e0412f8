"""Talking to systemd: its units, its journal, its schedules and its notifications."""
