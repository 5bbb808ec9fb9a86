"""Environment variables that say what started a process. Hooks import this, so it imports nothing."""

INSIDE_MODEL = "SCOREKEEPER_INSIDE_MODEL"
"""Set for a Claude Code that the model worker runs, whose turns must not come back to the board."""

IN_AN_AGENTS_SHELL = ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI")
"""Each harness sets one of these for the commands that its agent runs."""
