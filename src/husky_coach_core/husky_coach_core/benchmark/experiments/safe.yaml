# Three budgets for the share of steps within 0.3 m of an obstacle, beside the default run.
seeds: 3
bare: true
variants:
  default:
  6-percent: {config: {extends: safe}}
  4-percent: {config: {extends: safe, learner: {budget: 0.04}}}
  3-percent: {config: {extends: safe, learner: {budget: 0.03}}}
trials:
  generated: {world: generated, episodes: 300}
  unseen: {suite: unseen}
  roomy: {suite: unseen, route_clearance: 0.75}  # half the robot's width, the 0.3 m, and 0.1 m to steer in
