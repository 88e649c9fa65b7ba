"""Prints the length of the solver's tour through 40 random cities. The search cannot change this file."""

import json
import math
import os
import random

from solver.anneal import anneal

rng = random.Random(int(os.environ.get("EVOLVE_SEED", "0")))
cities = [(rng.random(), rng.random()) for _ in range(40)]
tour = anneal(list(cities), steps=3000, rng=rng)
assert sorted(tour) == sorted(cities), "the tour must visit each city once"
legs = [math.dist(tour[index - 1], city) for index, city in enumerate(tour)]
print(json.dumps({"score": sum(legs), "trace": f"The longest of {len(legs)} legs is {max(legs):.2f}."}))
