"""Gemini CLI: its recorded chats, and its hooks."""
