"""What `coached` is compared with: other learners, a classical controller, and itself with a part taken out."""
