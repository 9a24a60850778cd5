"""The sensors, interlocks and velocity commands of a robot that runs in real time."""
