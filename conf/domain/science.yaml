# Science and mathematics. The weak solver is right at most once in four, and the strong one at least three times.
defaults: [base, _self_]
name: science
scoring: math
weak_tries: 4
strong_tries: 4
challengers: 3
accept:
  weak_mean_at_most: 0.25
  strong_mean_at_least: 0.75
limits:
  context_chars: [0, 6000]
  answer_chars: 200
