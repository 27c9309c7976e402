# A Conformer or Whisper, into a model that reads spoken-style text and writes cased, punctuated German.
# Where the speech has translations, a direct model learns from them too, and `final` is the best on dev.
format: 1
task: speech-cascade
systems:
  asr: {model: conformer}
  lm: {model: character-lm, lm_opt: adam, learning_rate: 0.001}
  whisper: {model: whisper}
  transformer:
    model: transformer-tuned
    text: {source_style: spoken, noise: 0.03}
  direct: {like: asr, target: "{target}", translation: {encoder_from: asr}}
  final: {best_of: [asr+transformer, whisper+transformer, direct]}
published:
  - &direct
    system: ESPnet's direct Transformer
    metric: bleu
    value: 10.9
    direction: [mdw, fr]
    lines: 514
    source: ESPnet2's mboshi_french recipe, from lossless audio, in lower case and without punctuation. Its training set has 65 of the test translations.
  - {<<: *direct, system: the same with HuBERT's features, value: 11.6}
