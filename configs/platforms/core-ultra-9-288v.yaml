# Lunar Lake, the chip of the published 4000 benchmarks. It is that platform's default.
format: 1
extends: 4000
