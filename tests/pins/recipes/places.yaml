format: 1
task: translit
data: {names: demo-places}
languages: [uk]
systems:
  lstm: {model: lstm}
