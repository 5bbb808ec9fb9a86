"""The optional model worker. It runs after the rules, and its answer enters the log as a child of the turn it read."""
