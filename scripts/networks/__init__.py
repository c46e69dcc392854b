"""The networks whose speed was published, for scripts/build-networks.

blobs, recipes, environment and pretrained need only the standard library. The rest runs in an environment.
"""
