# Every setting, with its default. docs/configuration.md explains them.
defaults:
  - _self_
  - task: autodata
  - executor: local
  - domain: cs
  - search: pooled
  - generate: default
  - models: null
  - experiment: null

name: ${domain.name}
populations: populations
seed: 0
documents: null
agent: null
concurrency: 16

reader:
  text_key: null
  max_chars: 120000
  min_chars: 200

split:
  seed: 0
  sizes: null

selection:
  temperature: 0.1

gate:
  alpha: 0.2

budget:
  usd: null
  tokens: null
  evaluations: null
  iterations: null
  minutes: null

# Holds when no cap at all is set above.
default_budget:
  usd: 20
  evaluations: 1000

# A role takes from `default` whatever it leaves null.
models:
  default: &role
    model: null
    api_base: null
    api_key_env: null
    temperature: null
    reasoning_effort: null
    service_tier: null
    max_tokens: null
    context_tokens: null
    timeout: null
    patience: null
    concurrency: null
    price: null
    structured: null
    extra_body: null
  orchestrator: *role
  challenger: *role
  verifier: *role
  weak: *role
  strong: *role
  judge: *role
  analyzer: *role
  implementer: *role
