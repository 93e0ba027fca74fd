"""POSTs each message of a batch to the target. The code is in the layer, where it has bytecode."""

from sqsd_lambda.delivery.function import handle as handler

__all__ = ["handler"]
