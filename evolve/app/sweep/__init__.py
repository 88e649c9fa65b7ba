"""Runs many searches under one budget, through Hydra."""
