"""Systems that learn nothing."""
