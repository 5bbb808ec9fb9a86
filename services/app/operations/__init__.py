"""The operations that the gateway serves and the client calls."""
