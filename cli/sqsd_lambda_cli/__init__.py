"""The sqsd-lambda command."""
