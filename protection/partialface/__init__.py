"""PartialFace (Mi et al. 2023): a service recognizes a face from a few of its frequency channels.

`keys` and `records` import no torch, so that a web process can check their settings.
"""
