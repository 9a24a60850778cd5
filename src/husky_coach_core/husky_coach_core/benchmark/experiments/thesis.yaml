# The thesis's four algorithms at their full lengths: its figure 4.6, and its tables 4.5, 4.6, 5.1 and 5.2.
seeds: 5
bare: true
config: {validation: {every: 20000}}
variants:
  ddpg: {config: {algorithm: ddpg}}
  dcoach: {config: {algorithm: dcoach, validation: {every: 10000}}}
  sequential: {config: {algorithm: sequential}}
  hybrid: {config: {algorithm: hybrid}}
trials:
  simple: {world: simple, episodes: 200, policy: best}
  complex: {world: complex, episodes: 500, policy: best}
# From Brain de la Barra (2022): success, collisions, time-outs and steps per episode.
published:
  simple:
    ddpg: {step: 370000, mean: [0.947, 0.033, 0.034, 70.135], best: [0.975, 0.02, 0.005, 61.81]}
    dcoach: {step: 50000, mean: [0.5, 0.477, 0.021, 76.501], best: [0.605, 0.385, 0.01, 82.93]}
    sequential: {step: 180000, mean: [0.82, 0.138, 0.034, 79.221], best: [0.9, 0.069, 0.03, 79.32]}
    hybrid: {step: 150000, mean: [0.918, 0.063, 0.019, 68.05], best: [0.945, 0.04, 0.015, 76.09]}
  complex:
    ddpg: {step: 370000, mean: [0.91, 0.072, 0.02, 70.197], best: [0.956, 0.03, 0.014, 61.47]}
    dcoach: {step: 50000, mean: [0.104, 0.878, 0.0175, 49.92], best: [0.156, 0.78, 0.062, 80.05]}
    sequential: {step: 180000, mean: [0.47, 0.47, 0.058, 71.41], best: [0.48, 0.495, 0.025, 75.43]}
    hybrid: {step: 150000, mean: [0.52, 0.453, 0.0267, 58.19], best: [0.582, 0.376, 0.042, 65.5]}
