"""Scores of a policy on episodes."""
