# Chapter 4: English into German, word by word.
format: 1
task: translation
systems:
  lstm: {model: lstm}
  blstm: {model: blstm}
  transformer: {model: transformer}
