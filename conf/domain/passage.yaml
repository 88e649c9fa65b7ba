# A quiz question on a short passage, marked in code. For models too small to write a rubric or to judge.
defaults: [base, _self_]
name: passage
scoring: match
context: document
weak_tries: 2
strong_tries: 1
rounds: 2
accept:
  weak_mean_below: 0.5
  strong_mean_above: 0.5
limits:
  question_chars: 300
  answer_chars: 60
