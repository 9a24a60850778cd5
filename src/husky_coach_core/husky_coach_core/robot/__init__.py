"""The footprint, the drivetrain and the motion model."""
