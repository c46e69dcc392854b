# A 265K without graphics.
format: 1
extends: core-ultra-7-265k
name: Core Ultra 7 265KF
