"""Metrics, their uncertainty, and resegmentation."""
