"""Simulated annealing for the travelling salesman: each step may reverse one stretch of the tour."""

from math import dist, exp

from solver.schedule import temperature


def anneal(tour, steps, rng):
    for step in range(steps):
        start, end = sorted(rng.sample(range(len(tour)), 2))
        before, first, last, after = tour[start - 1], tour[start], tour[end - 1], tour[end]
        longer = dist(before, last) + dist(first, after) - dist(before, first) - dist(last, after)
        if longer < 0 or rng.random() < exp(-longer / temperature(step / steps)):
            tour[start:end] = reversed(tour[start:end])
    return tour
