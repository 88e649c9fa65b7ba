"""What it means to evaluate a scaffold."""
