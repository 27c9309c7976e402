# Chapter 3: names from 13 languages into English, character by character.
format: 1
task: translit
all:
  steps: 100000
  text: {units: characters}
systems:
  lstm: {model: lstm}
  transformer-baseline: {model: transformer}
  transformer-a: {model: transformer-a}
  transformer-b: {model: transformer-b}
  transformer-c: {model: transformer-c}
  transformer-d: {model: transformer-d}
  transformer-e: {model: transformer-e}
  romanizer: {model: romanizer}
  # Assumed: one GPU, with the 2019 FAQ's accumulation.
  "transformer*": {batches_per_update: 2, max_gpus: 1}
