"""Traces with GenAI or OpenInference attributes as turns. The importer and the gateway share this mapping."""
