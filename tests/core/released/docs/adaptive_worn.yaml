simulation: {drivetrain: {turn_gain: 0.8, imbalance: 0.45, delay: 0.4, acceleration: 0.45}}
