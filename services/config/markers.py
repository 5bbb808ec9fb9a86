"""Environment variables that our own processes set for each other. Hooks import this, so it imports nothing."""

INSIDE_MODEL = "SCOREKEEPER_INSIDE_MODEL"
"""Set for a Claude Code that the model worker runs, whose turns must not come back to the board."""
