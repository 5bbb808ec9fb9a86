"""The HTTP gateway, and its console."""
