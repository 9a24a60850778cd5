# `coached` without each of its ingredients. It is scored in generated worlds, because these results choose the design.
seeds: 3
bare: true
config: {algorithm: coached, steps: 3000, validation: {every: 1000, episodes: 5}}
variants:
  whole:
  no-bounds: {config: {algorithm: ablated, learner: {without: bounds}}}
  no-directions: {config: {algorithm: ablated, learner: {without: directions}}}
  no-orientation: {config: {algorithm: ablated, learner: {without: orientation}}}
  no-commitment: {config: {algorithm: ablated, learner: {without: commitment}}}
  no-trail: {config: {algorithm: ablated, learner: {without: trail}}}
  no-caution: {config: {learner: {caution: 0}}}
  no-critic: {config: {learner: {critic_weight: 0}}}
  no-mirroring: {config: {algorithm: ablated, learner: {without: mirroring}}}
  no-averaging: {config: {learner: {averaging: 1}}}
  # Some ingredients are for what one map does not teach, or for corrections that are late and wrong.
  one-map: {config: {world: simple, steps: 10000}}
  one-map-no-straying: {config: {world: simple, steps: 10000, learner: {straying: {chance: 0}}}}
  one-map-wide-view: {config: {world: simple, steps: 10000, learner: {network: {steers_by_nearness: true}}}}
  person: {config: {world: simple, teacher: simulated-human}}
  person-no-averaging: {config: {world: simple, teacher: simulated-human, learner: {averaging: 1}}}
trials:
  generated: {world: generated, episodes: 200}
