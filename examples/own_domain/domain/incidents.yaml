# Whatever is not set here comes from conf/domain/base.yaml.
defaults: [base, _self_]
name: incidents
accept:
  weak_mean_at_most: 0.6
  strong_mean_at_least: 0.7
capabilities: [diagnosis, evidence, remedy]
limits:
  context_chars: [300, 3000]
  criteria: [6, 10]
