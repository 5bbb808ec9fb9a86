"""Claude Code: its live hooks and its transcripts."""
