global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: scorekeeper
    static_configs:
      - targets: ["gateway:8750", "extractor:9750", "detector:9750", "notary:9750", "projector:9750", "exporter:9750"]
