# Both hands, beside the default run.
seeds: 3
bare: true
variants:
  default:
  right: {config: {extends: social}}
  left: {config: {extends: social, people: {side: left}}, trials: [head-on]}
trials:
  six-people: {suite: unseen, config: {people: {count: 6}}}
  head-on: {suite: unseen, config: {people: {count: 1, scene: passing}}}
