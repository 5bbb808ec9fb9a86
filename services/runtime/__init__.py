"""Runs the pipeline over a log: embedded, or on Kafka."""
