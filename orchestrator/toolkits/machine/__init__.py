"""What this machine has, and which build of torch runs on it."""
