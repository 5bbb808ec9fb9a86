"""Runs hooks: a thin process for each event, in front of a resident one that has the board open."""
