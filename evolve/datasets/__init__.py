"""Generates examples at volume, curates and exports them."""
