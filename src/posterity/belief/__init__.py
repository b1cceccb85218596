"""What users hold: beliefs and quantities. Each verb has a module of its own."""
