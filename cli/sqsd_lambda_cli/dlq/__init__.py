"""The `dlq` commands."""
