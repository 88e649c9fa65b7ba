# @package _global_
# What evolve.optimize uses.
task:
  kind: function
  goal: A function runs the scaffold on one item at a time and scores it. Higher scores are better.
concurrency: 1  # the caller's functions may not be thread-safe
