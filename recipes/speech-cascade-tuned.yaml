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
published:
  - &direct
    system: ESPnet's direct Transformer
    metric: bleu
    value: 10.9
    direction: [mdw, fr]
    lines: 514
    source: ESPnet2's mboshi_french recipe, from lossless audio, in lower case and without punctuation.
  - {<<: *direct, system: the same with HuBERT's features, value: 11.6}
