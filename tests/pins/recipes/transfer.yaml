format: 1
task: translation
source: en
target: de
data: {train: train, dev: dev, test: test}
systems:
  parent: {model: transformer, text: {units: characters, max_length: 200, capital_copies: 0.2, placeholder_copies: 0.2}}
  child: {from: parent, finetune: {}, source: de, target: en}
