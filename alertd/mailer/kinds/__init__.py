"""From events to counts by kind: their text, masking, grouping, and each kind's history."""
