# Court opinions and other legal texts. A client asks; there is no reference answer, and no thresholds.
defaults: [base, _self_]
name: legal
weak_tries: 5
strong_tries: 3
loop_judge: true
capabilities: [issue spotting, rule, application, counterargument, procedure, advice]
limits:
  context_chars: [0, 0]
  question_chars: 1000
  answer_chars: 0
  criteria: [15, 25]
