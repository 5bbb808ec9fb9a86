"""What is stored and sent: event models, ids, wire form, signatures and the log."""
