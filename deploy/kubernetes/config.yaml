# docs/operations.md says how to make the topics and the two secrets first.
apiVersion: v1
kind: ConfigMap
metadata: {name: scorekeeper}
data:
  SCOREKEEPER_KAFKA: kafka:9092
  SCOREKEEPER_PUBLIC_KEY: "" # As `scorekeeper init` prints it.
