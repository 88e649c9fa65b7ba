# @package _global_
search:
  method: paper
  minibatch: 10
  trajectories: 10
  parallel: 4          # iterations at once
  test_share: 0.18
  implementer: diff
  repairs: 2
split:
  sizes: [50, 25, 25]
