# Panther Lake with the larger graphics, and so with faster memory.
format: 1
extends: 5010
name: Core Ultra X7 358H

ddr:
  bandwidth_gb_s: 153.6  # specified: 128 bits of LPDDR5X-9600, the fastest that it supports
