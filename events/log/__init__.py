"""The log: its interface, and its SQLite and Kafka forms."""
