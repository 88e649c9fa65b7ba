# What domains have in common. A domain's folder beside this file holds its brief.md, and any files that
# are laid over the baseline agent's. docs/domains.md explains each key.
scoring: rubric            # rubric, answer (checked by the judge), math (math-verify first) or match (in code)
context: written           # or `document`: solvers read the document itself
weak_tries: 3
strong_tries: 3
accept: {}                 # thresholds, such as weak_mean_at_most: 0.65
loop_judge: false          # true: the judge reads the scores, and has the last word
capabilities: []           # if any, each criterion is tagged with one
rounds: 3                  # submissions in one episode
drafts: 1                  # offered by one challenger call
challengers: 1             # asked side by side
objective: pass            # or `margin`: a near miss earns up to 0.5
order: cheapest            # or `published`: verifier first, and every try made
cut_off_is_wrong: false    # true scores 0 for a solver that reaches max_tokens
strong_reads_source: false
strong_votes: 1            # samples whose majority answer makes one strong try
limits:
  context_chars: [200, 6000]
  question_chars: 2000
  answer_chars: 8000
  criteria: [10, 15]
  overlap: 0.3
  calls_per_round: 8
  tokens_per_round: 300000
