# How a simulated robot answers its commands, compared with the robot of the config.
float64 speed_gain 1.0
float64 turn_gain 1.0
float64 imbalance 0.0          # radians to the left for each metre driven
float64 delay 0.0              # seconds
float64 acceleration 1.0       # these two are shares of the robot's limits
float64 turn_acceleration 1.0
