# Computer-science papers, with the thresholds in the paper's prose.
defaults: [base, _self_]
name: cs
accept:
  weak_mean_below: 0.50
  strong_mean_at_least: 0.65
  gap_at_least: 0.20
