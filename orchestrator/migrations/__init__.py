"""Brings what earlier releases stored up to date, so that all other code sees only the records of today."""
