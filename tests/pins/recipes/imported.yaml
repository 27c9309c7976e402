format: 1
task: translit
data: {names: names}
languages: [ru]
systems:
  imported: {from: exported}
