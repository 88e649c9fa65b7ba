"""Files to text, and text to splits."""
