"""The Kafka runtime: the same workers, as Faust apps."""
