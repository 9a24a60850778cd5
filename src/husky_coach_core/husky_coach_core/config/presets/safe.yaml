# At most 6% of steps with the footprint closer than 0.3 m to an obstacle.
algorithm: safe
episodes: {near_distance: 0.3}
learner: {budget: 0.06}
