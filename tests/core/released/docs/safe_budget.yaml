extends: safe
learner: {budget: 0.04}
episodes: {near_distance: 0.3}   # from the footprint
