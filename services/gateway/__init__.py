"""The HTTP gateway. Its operations know no server, so the client also calls them in process."""
