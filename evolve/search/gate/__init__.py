"""Decides whether a mutant beats its parent on validation items."""
