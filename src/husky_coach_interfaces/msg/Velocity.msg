float64 v  # m/s, forwards
float64 w  # rad/s, to the left
