# Wildcat Lake, the chip of the published 5020 figures. It is that platform's default.
format: 1
extends: 5020
