# @package _global_
# Two small open models in this process, with a job that they can do on two cores. See docs/local-models.md.
defaults:
  - override /domain: passage
  - override /search: paper
models:
  default:
    model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct
    temperature: 0.7
    max_tokens: 160
    context_tokens: 2048  # it has 8,192, but a long prompt is slow to read
  challenger: {context_tokens: 8192}  # its schema lists the passage's phrases, and is counted too
  weak: {model: local/HuggingFaceTB/SmolLM2-135M-Instruct, temperature: 0.3}
  strong: {temperature: 0.3}
  verifier: {temperature: 0}
reader:
  max_chars: 800
split:
  sizes: [6, 6, 6]
search:
  minibatch: 6
  trajectories: 3
  implementer: rule
default_budget:
  evaluations: null
  iterations: 1
