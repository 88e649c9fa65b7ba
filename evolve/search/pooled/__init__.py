"""The default search: many edits share each training run, and a sequential gate confirms the winners."""
