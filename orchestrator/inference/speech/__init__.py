"""From recordings to timed sentences."""
