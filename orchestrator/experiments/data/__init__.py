"""The corpora that each system learns from and is scored on."""
