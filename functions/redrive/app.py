"""Moves matching dead letters back to the queue. The code is in the layer, where it has bytecode."""

from sqsd_lambda.redrive.function import handle as handler

__all__ = ["handler"]
