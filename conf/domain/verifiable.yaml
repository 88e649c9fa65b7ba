# One short answer. Most strong tries must be right, and most weak ones wrong.
defaults: [base, _self_]
name: verifiable
scoring: answer
accept:
  weak_mean_below: 0.5
  strong_mean_above: 0.5
limits:
  context_chars: [0, 6000]
  answer_chars: 200
