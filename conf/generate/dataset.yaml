# @package _global_
# What `evolve generate` changes in the defaults. A search keeps rounds few, so that they tell scaffolds apart.
defaults: [default@generate, _self_]
name: ${domain.name}-data
domain:
  rounds: 15
