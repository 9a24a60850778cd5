"""The loss terms of the learners, as functions of tensors."""
