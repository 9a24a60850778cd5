"""Validates a launch's arguments and writes its config files, in a process that runs before any node starts."""
