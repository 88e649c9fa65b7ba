"""Turns a configuration into a run, for the command line and for `evolve.optimize`."""
