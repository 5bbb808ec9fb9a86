"""The exporter streams receipts out: to an OpenTelemetry collector, a signed webhook and Slack."""
