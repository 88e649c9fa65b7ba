"""Turns training runs into edits."""
