# docs/production.md says how to make the topics and the two secrets first, and docs/postgres.md the database's.
# The alerts need each pod's label `job`. A scrape config that maps pod labels to target labels sets it.
apiVersion: v1
kind: ConfigMap
metadata: {name: scorekeeper}
data:
  SCOREKEEPER_KAFKA: kafka:9092
  SCOREKEEPER_PUBLIC_KEY: "" # As `scorekeeper init` prints it.
