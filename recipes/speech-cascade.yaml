# Chapter 5: English speech into German text, by a recognizer and a translation model.
format: 1
task: speech-cascade
all:
  text: {source_style: thesis, target_style: thesis}
systems:
  asr: {model: vggblstmp}
  lm: {model: character-lm}
  whisper: {model: whisper}
  blstm: {model: blstm, decoding: &bare {safeguards: false}}  # the thesis scores the models' own output
  transformer: {model: transformer, decoding: *bare}
