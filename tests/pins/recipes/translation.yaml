format: 1
task: translation
data: {train: more}
systems:
  lstm: {model: lstm}
  transformer: {model: transformer}
