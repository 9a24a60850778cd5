# `coached` beside other learners and a classical controller. The settings of SAC and TD3 are the best of those tried
# in generated worlds; docs/benchmark.md lists them.
seeds: 3
bare: true
config: {validation: {every: 10000, episodes: 20}}
variants:
  coached:
    config: {algorithm: coached, steps: 10000, validation: {also_at: [250, 500, 1000, 1500, 2000, 2500, 3000, 3500, 4000, 5000, 7000]}}
  dagger: {config: {algorithm: dagger, steps: 20000, validation: {also_at: [1000, 2000, 4000, 7000, 15000]}}}
  sac:
    config:
      algorithm: sac
      steps: 80000
      validation: {also_at: [1000, 3000]}
      learner: {net_arch: [128, 128], learning_rate: 0.001, batch_size: 128, gamma: 0.9, n_steps: 5, tau: 0.02, train_freq: 2, ent_coef: 0.03}
  td3:
    config:
      algorithm: td3
      steps: 80000
      validation: {also_at: [1000, 3000]}
      learner: {net_arch: [128, 128], learning_rate: 0.0005, learning_starts: 1000, gamma: 0.98, n_steps: 5, tau: 0.02, train_freq: 2, action_noise: 0.2}
  dynamic-window: {controller: dynamic-window, trials: [unseen]}
trials:
  unseen: {suite: unseen}
  to-90: {suite: unseen, reach: 0.9}
