"""`LocalPlanner`, which turns scans and a goal into a safe command, and the policies that it runs."""
