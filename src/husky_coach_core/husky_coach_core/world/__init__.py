"""Maps, generated worlds, episodes on them, and routes through them."""
