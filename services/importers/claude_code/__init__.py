"""Claude Code: who speaks in its rows and hook payloads, and its transcripts as turns."""
