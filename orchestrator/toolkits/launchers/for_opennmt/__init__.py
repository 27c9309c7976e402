"""Patches and additions to OpenNMT-py."""
