"""Histories in other tools' formats, and in our own, as turns."""
