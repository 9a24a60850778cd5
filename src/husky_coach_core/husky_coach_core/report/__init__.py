"""Curves, routes and animations of runs."""
