# @package _global_
# Spreads the evaluations of task=command and evolve.optimize over a Ray cluster that is already running.
concurrency: 64     # evaluations at once: set it to the cluster's slots
executor:
  kind: ray
  address: auto     # RAY_ADDRESS, or the cluster that this machine belongs to
  cpus: 1           # for each evaluation
  gpus: 0
  retries: 3        # after losing a worker
  autoscale: false  # wait for a node that fits, rather than refuse
