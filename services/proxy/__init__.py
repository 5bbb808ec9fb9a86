"""`scorekeeper proxy`: gates and records the tool calls between an MCP host and any MCP server."""
