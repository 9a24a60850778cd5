"""The Nav2 actions that `local_planner` serves, and its diagnostics."""
