"""Queues the tasks of cron.yaml that are due. The code is in the layer, where it has bytecode."""

from sqsd_lambda.periodic.function import handle as handler

__all__ = ["handler"]
