"""The forwarder: from a batch of messages to requests, and from replies to outcomes."""
