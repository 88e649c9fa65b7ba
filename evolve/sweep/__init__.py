"""Plans, launches and compares many searches under one budget, through Hydra."""
