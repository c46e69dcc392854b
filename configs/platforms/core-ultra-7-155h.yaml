# Meteor Lake, the chip of the published 3720 benchmarks. It is that platform's default.
format: 1
extends: 3720
