"""Optional workers that follow the log: the model and the exporter."""
