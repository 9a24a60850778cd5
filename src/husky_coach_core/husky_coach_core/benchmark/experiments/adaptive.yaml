# PEARL beside the same learner without its context encoder, and beside the default run.
seeds: 3
bare: true
variants:
  default: {trials: [family, worn]}
  no-encoder: {config: {extends: adaptive, learner: {infers: false}}, trials: [family, worn]}
  adaptive: {config: {extends: adaptive}}
trials:
  family: {suite: unseen, context: 50, config: {extends: adaptive}}  # a new robot for each episode
  family-cold: {suite: unseen, config: {extends: adaptive}}
  worn:  # one robot, whose imbalance and acceleration lie outside the family
    suite: unseen
    context: 50
    config: {simulation: {drivetrain: {turn_gain: 0.8, imbalance: 0.45, delay: 0.4, acceleration: 0.45}}}
  plain: {suite: unseen}
