# One to six people walk in each episode, and the robot keeps to the right of those that it meets.
algorithm: social
people: {count: [1, 6], side: right}
