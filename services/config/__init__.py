"""Settings, the home folder, keys, tokens, logging and metric definitions."""
