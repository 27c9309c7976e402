# Chapter 4: English into German, word by word.
format: 1
task: translation
systems:
  lstm: {model: lstm, decoding: &bare {safeguards: false}}  # the thesis scores the models' own output
  blstm: {model: blstm, decoding: *bare}
  transformer: {model: transformer, decoding: *bare}
