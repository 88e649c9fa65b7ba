"""The SQLite record of what happened."""
