"""Steps in hashed folders, run in dependency order. Knows nothing of translation."""
