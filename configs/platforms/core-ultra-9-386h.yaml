# Panther Lake, the chip of most published 5010 figures. It is that platform's default.
format: 1
extends: 5010
