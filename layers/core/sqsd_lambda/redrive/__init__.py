"""Redrive: look through the dead-letter queue, and move what matches back."""
