"""What a rule means. Pure: it reads no file, clock or setting."""
