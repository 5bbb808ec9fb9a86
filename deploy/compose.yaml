# One machine, to try a fleet on: SCOREKEEPER_TOKEN=... POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up
x-worker: &worker
  image: scorekeeper-fleet:0.2.0
  restart: unless-stopped
  environment: &settings
    SCOREKEEPER_KAFKA: kafka:9092
    SCOREKEEPER_REDACTION_KEY: ${SCOREKEEPER_REDACTION_KEY:-} # See docs/redaction.md.
  depends_on:
    init: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}

x-database: &database
  SCOREKEEPER_POSTGRES: postgresql://scorekeeper@postgres/scorekeeper
  PGPASSWORD: ${POSTGRES_PASSWORD:?set a long random password}

services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "localhost:9092"]
      interval: 10s
      retries: 12

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: {POSTGRES_USER: scorekeeper, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set a long random password}"}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      retries: 12

  init:
    image: scorekeeper-fleet:0.2.0
    build: {context: .., dockerfile: deploy/Dockerfile}
    entrypoint: [sh, -c, "scorekeeper init && cat /keys/keys/*.pub > /public/notary.pub"]
    environment: {<<: *settings, SCOREKEEPER_HOME: /keys}
    volumes: ["keys:/keys", "public:/public"]
    depends_on:
      kafka: {condition: service_healthy}

  extractor:
    <<: *worker
    command: [worker, extractor, --host, 0.0.0.0, --metrics-port, "9750"]

  detector:
    <<: *worker
    command: [worker, detector, --host, 0.0.0.0, --metrics-port, "9750"]

  notary:
    <<: *worker
    command: [worker, notary, --host, 0.0.0.0, --metrics-port, "9750"]
    environment: {<<: *settings, SCOREKEEPER_SIGNING_KEY: /keys/keys/signing.pem}
    volumes: ["keys:/keys:ro"]

  projector:
    <<: *worker
    command: [worker, projector, --host, 0.0.0.0, --metrics-port, "9750"]
    environment: {<<: [*settings, *database], SCOREKEEPER_PUBLIC_KEY: /public/notary.pub}
    volumes: ["public:/public:ro"]

  exporter:
    <<: *worker
    command: [worker, exporter, --host, 0.0.0.0, --metrics-port, "9750"]
    environment: {<<: [*settings, *database], OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector:4318"}
    volumes: ["exporter:/data"]

  gateway:
    <<: *worker
    command: [serve, --host, 0.0.0.0, --port, "8750"]
    environment:
      <<: [*settings, *database]
      SCOREKEEPER_TOKEN: ${SCOREKEEPER_TOKEN:?set a long random token}
      SCOREKEEPER_PUBLIC_KEY: /public/notary.pub
    ports: ["127.0.0.1:8750:8750"]
    volumes: ["gateway:/data", "public:/public:ro"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/scorekeeper.yaml:ro
      - ./grafana/dashboard.json:/var/lib/dashboards/scorekeeper.json:ro

  collector:
    image: otel/opentelemetry-collector:0.135.0
    volumes: ["./collector.yaml:/etc/otelcol/config.yaml:ro"]

volumes: {kafka: {}, postgres: {}, keys: {}, public: {}, gateway: {}, exporter: {}}
