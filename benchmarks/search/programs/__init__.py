"""Search problems of the autoresearch kind: few runs, and edits that build on each other or clash.

`digits-*` really trains a network, `nas` and `llvm-*` look up other people's measurements, and `night`
is a simulation. Every proposer is blind, and the same for all methods.
"""
