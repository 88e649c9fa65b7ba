# @package _global_
# evolve run -m experiment=budget documents=papers/ models=openai budget.usd=500
name: budget
budget:
  usd: ${default_budget.usd}  # for all jobs together, in proportion to their evaluations
hydra:
  sweeper:
    params:
      search: pooled,paper
      budget.evaluations: 500,2000
      seed: 0,1,2
