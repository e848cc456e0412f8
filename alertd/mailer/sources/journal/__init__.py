"""The journal as a source: failed units, and what processes and units write."""
