"""The demo, the acceptance cases and the drift benchmark."""
