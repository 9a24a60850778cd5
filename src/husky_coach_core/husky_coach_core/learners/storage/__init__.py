"""The buffers that learners sample their batches from."""
