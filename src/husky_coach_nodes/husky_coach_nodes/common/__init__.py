"""Infrastructure that all nodes share: names, message conversion, lifecycle and synchronous clients."""
