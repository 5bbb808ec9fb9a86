"""What the adapters share: reading history files, and the hooks' connection to a board."""
