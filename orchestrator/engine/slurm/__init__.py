"""Steps as Slurm jobs."""
