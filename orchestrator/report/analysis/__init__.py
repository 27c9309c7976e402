"""What can be learnt from a run's results, apart from how it is shown."""
