"""What users can ask for. The CLI, the client, the hooks and the gateway all call this."""
