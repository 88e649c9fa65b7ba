"""Scores a scaffold by running a command on it."""
