"""The exporter streams receipts out: to an OpenTelemetry collector, and to a signed webhook."""
