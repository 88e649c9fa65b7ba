# @package _global_
# A deterministic stand-in for dry runs. Its dollars are imaginary, at prices like those of models=openai.
models:
  default: {price: [2, 10, 0.2]}
  orchestrator: {model: simulated/orchestrator}
  challenger: {model: simulated/challenger}
  verifier: {model: simulated/verifier}
  weak: {model: simulated/weak, price: [0.1, 0.5, 0.01]}
  strong: {model: simulated/strong}
  judge: {model: simulated/judge, price: [0.75, 4.5, 0.075]}
  analyzer: {model: simulated/analyzer}
  implementer: {model: simulated/implementer}
default_budget:
  usd: null
  evaluations: 1000
