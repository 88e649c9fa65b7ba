# @package _global_
# Evolves the repository named in agent=. docs/own-task.md explains the keys.
name: command
concurrency: 4            # commands at once
task:
  kind: command
  command: null           # its last line of output is the score
  goal: Improve the score.
  editable: []            # patterns: the only files that may change
  context: []             # patterns: fixed files that the models are shown
  exclude: []             # patterns: files to leave out of the snapshot
  items: null             # one file, or [train, validation, test]; without any, the items are seeds
  lower_is_better: false
  timeout: 600            # seconds for one run
  memory_gb: null         # for one run; null shares 80% of the machine's among the runs at once
  sandbox: true
  read: []                # paths that the command may also read,
  write: []               # and write
  env: []                 # names of variables to pass on
  gpus: false
  network: false
