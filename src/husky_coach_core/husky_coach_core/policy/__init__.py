"""The policy file and its runtime."""
