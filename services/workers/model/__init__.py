"""The optional model worker. It trails the main path: its answer enters the log as a child of the turn it read."""
