"""`doctor --train`: proves that a machine trains, and estimates the thesis' trainings on it."""
