"""Shows a population. Reads, and never writes one."""
