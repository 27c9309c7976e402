format: 1
task: translation
source: [en, de]
target: [en, de]
data: {train: train, dev: dev, test: test}
systems:
  joint: {model: transformer}
