# @package _global_
# A deterministic stand-in for dry runs. Its dollars are imaginary, at prices like OpenAI's.
models:
  orchestrator: {model: simulated/orchestrator}
  challenger: {model: simulated/challenger}
  verifier: {model: simulated/verifier}
  weak: {model: simulated/weak}
  strong: {model: simulated/strong}
  judge: {model: simulated/judge}
  analyzer: {model: simulated/analyzer}
  implementer: {model: simulated/implementer}
