"""Talking to systemd. Away from systemd, all of this does nothing."""
