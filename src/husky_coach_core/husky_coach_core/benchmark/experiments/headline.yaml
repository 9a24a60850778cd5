# `coached` with its defaults. Only the steps and the world differ, and in the last variant the teacher.
seeds: 5
bare: true
config: {algorithm: coached}
variants:
  simple-2k: {config: {world: simple, steps: 2000}, trials: [simple]}
  simple-10k: {config: {world: simple, steps: 10000}, trials: [complex]}
  generated-5k: {config: {steps: 5000}, trials: [unseen]}
  default: {trials: [unseen, detours]}
  simulated-person: {config: {world: simple, teacher: simulated-human}, trials: [simple]}
trials:
  simple: {world: simple, episodes: 200}
  complex: {world: complex, episodes: 500}
  unseen: {suite: unseen}
  detours: {suite: detours}
