"""Recordings, and the layouts that speech corpora come in."""
