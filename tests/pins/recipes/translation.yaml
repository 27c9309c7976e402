format: 1
task: translation
data: {train: train, dev: dev, test: test}
systems:
  lstm: {model: lstm}
  transformer: {model: transformer}
  rival: {outputs: {test: test.en}}
  backward: {like: transformer, source: de, target: en}
  augmented:
    like: transformer
    data:
      train: [{path: train, weight: 2}, {text: mono.de, translated_by: backward}]
