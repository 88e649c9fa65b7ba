# Computer-science papers, with the thresholds in the published agent's prompt.
defaults: [base, _self_]
name: cs
accept:
  weak_mean_at_most: 0.65
  weak_max_at_most: 0.75
  weak_min_above: 0
  strong_mean_at_least: 0.60
  strong_mean_below: 0.95
  gap_at_least: 0.20
