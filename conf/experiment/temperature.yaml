# @package _global_
# evolve run -m experiment=temperature documents=papers/ models=openai budget.usd=500
name: temperature
budget:
  usd: ${default_budget.usd}  # for all jobs together
  evaluations: 1000
hydra:
  sweeper:
    params:
      search: pooled,paper
      selection.temperature: 0.03,0.1,0.3
      seed: 0,1,2
