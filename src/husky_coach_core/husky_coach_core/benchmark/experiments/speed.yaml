# The simulator beside IR-SIM, updates beside Stable-Baselines3's, and Policy.act.
seeds: 3
timings:
  worlds: {simple: simple, large: tiled}
  beams: [181, 1081]
  points: [0, 362, 2162, 20000]
