"""The outer loop and its parts. Knows nothing of papers."""
