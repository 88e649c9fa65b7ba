"""Compare the default search with the published loop and with GEPA, at equal cost."""
