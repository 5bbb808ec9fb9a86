"""The fleet runtime: the same workers, as Faust apps on Kafka."""
