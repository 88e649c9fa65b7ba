"""The search exactly as published: one edit an iteration, and a gate that compares two means."""
