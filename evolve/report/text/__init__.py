"""What log, show and diff print."""
