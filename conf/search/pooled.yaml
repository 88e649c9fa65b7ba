method: pooled
minibatch: 8           # training runs in one iteration, at most
trajectories: 4        # how many of them, worst first, the analyzer reads
pool: 12               # open edits, at most, with one slot
edits_per_analysis: 4
gate_share: 0.2        # of the search's budget, at most, kept for the last gate
test_share: 0.18       # of the whole budget
implementer: diff      # or `rule`, for models too small to write a diff
repairs: 2
