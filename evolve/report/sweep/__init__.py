"""Compares the jobs of a sweep."""
