# The trajectory scorer beside the expert, in the LocalPlanner, with commands 40 ms late.
seeds: 3
variants:
  expert: {controller: expert}
  coach_ppo: {config: {algorithm: coach_ppo}}
trials:
  doors: {suite: doors, config: {simulation: {fixed_delay: 0.04}}}
  six-people:
    world: generated
    episodes: 150
    config: {simulation: {fixed_delay: 0.04}, people: {count: 6, stubborn: 1}}
