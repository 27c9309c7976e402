"""What tests and benchmarks share: made-up data and runs, and stand-ins for GPUs."""
