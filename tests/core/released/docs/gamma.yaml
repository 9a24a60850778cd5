# gamma.yaml, for: husky-coach benchmark gamma.yaml
seeds: 3
config: {steps: 5000}            # for every variant
variants:
  default:
  far-sighted: {config: {learner: {gamma: 0.98}}}
  classical: {controller: dynamic-window, trials: [office]}
trials:
  office: {world: office.yaml, episodes: 200}
  quick: {world: generated, episodes: 100, reach: 0.8}
