# A Conformer or Whisper, into a model that reads spoken-style text and writes cased, punctuated German.
format: 1
task: speech-cascade
systems:
  asr: {model: conformer}
  lm: {model: character-lm, lm_opt: adam, learning_rate: 0.001}
  whisper: {model: whisper}
  transformer:
    model: transformer-tuned
    text: {source_style: spoken, noise: 0.03}
