"""How fast `evolve generate` is, against a loopback server of simulated models."""
