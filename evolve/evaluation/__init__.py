"""Runs scaffolds on items within a budget, and says what their scores show."""
