"""The tiles of each platform, as in configs/platforms."""

TILES = {"3720": 2, "4000": 6, "5010": 3, "5020": 1}
