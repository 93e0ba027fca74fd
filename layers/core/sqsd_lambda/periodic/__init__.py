"""Periodic tasks: queue a tick for each cron.yaml entry that is due."""
