"""Implementations of the core's `Robot` protocol that advance a simulator in lockstep."""
