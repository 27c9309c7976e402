# What `doctor --train` trains with ESPnet: a language in which each letter is a tone.
format: 1
task: speech-cascade
systems:
  asr:
    model: vggblstmp
    mels: 16
    elayers: 1
    eunits: 32
    eprojs: 32
    dunits: 32
    adim: 32
    batchsize: 4
    opt: adam
    learning_rate: 0.002
    epochs: 10
    patience: null
    decoding: {beam_size: 4, lm_weight: 0.1, ctc_weight: 0.6}
  lm:
    model: character-lm
    lm_layers: 1
    lm_units: 16
    lm_batchsize: 8
    lm_epochs: 4
