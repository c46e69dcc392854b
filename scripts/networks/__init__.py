"""The networks whose speed was published, for scripts/build-networks.

blobs, recipes and environment need only the standard library. The rest runs in the environment.
"""
