"""Decides what is run on training items, and which mutants are worth a gate."""
