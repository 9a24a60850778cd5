"""Whether a command leaves room to brake."""
