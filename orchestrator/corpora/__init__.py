"""Finding, checking and reading data."""
