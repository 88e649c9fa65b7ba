# @package _global_
# Settings on the command line win over these. docs/configuration.md lists them all.
defaults:
  - override /domain: DOMAIN

name: mine
agent: AGENT
documents: null  # a file, a folder or a glob
concurrency: 16

# Choose a preset on the command line (models=openai), or name your own servers here:
# models:
#   default: {model: hosted_vllm/LARGE, api_base: "http://localhost:8000/v1", price: 0}
#   weak: {model: hosted_vllm/SMALL, api_base: "http://localhost:8001/v1"}

budget:
  usd: 20
  evaluations: 1000
