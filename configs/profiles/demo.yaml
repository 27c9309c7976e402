# Minutes on two cores. `steps` and `max_updates` are bounds: less data trains for less.
translit:
  data: {names: demo-places}
  all: &short
    precision: auto
    optimizer: adam
    adam_beta2: 0.98
    max_grad_norm: 5
    batches_per_update: 1
    max_gpus: 1
    label_smoothing: 0.1
  systems:
    "transformer-*": null
    lstm:
      layers: 1
      units: 128
      embeddings: 64
      bidirectional: true
      dropout: 0.2
      learning_rate: 0.008
      batch_size: 64
      steps: 2000
      passes: 30
      start_decay_steps: 1000
      decay_steps: 250
      checkpoint_steps: 250
    transformer:
      model: transformer
      layers: 2
      d_model: 64
      d_ff: 256
      heads: 4
      dropout: 0.1
      attention_dropout: 0.0
      batch_size: 640
      learning_rate: 1.0
      decay_method: noamwd
      warmup_steps: 300
      steps: 3000
      passes: 40
      start_decay_steps: 2100
      decay_steps: 300
      checkpoint_steps: 300

translation:
  data: {train: demo-phrasebook}
  all: &words
    <<: *short
    steps: 1500
    passes: 5
    start_decay_steps: 900
    decay_steps: 150
    checkpoint_steps: 250
    text: {vocabulary: 4000}
  systems:
    "*lstm": &word-lstm
      layers: 1
      units: 128
      embeddings: 96
      dropout: 0.1
      learning_rate: 0.006
      batch_size: 64
    transformer: &word-transformer
      layers: 2
      d_model: 96
      d_ff: 256
      heads: 4
      attention_dropout: 0.0
      batch_size: 768
      learning_rate: 0.6
      decay_method: noamwd
      warmup_steps: 200

speech-cascade:
  data: {asr_train: demo-speech, mt_train: demo-phrasebook}
  all: *words
  systems:
    blstm: *word-lstm
    transformer: *word-transformer
    whisper: {hub_id: openai/whisper-tiny}
    asr:
      mels: 16
      elayers: 1
      eunits: 128
      eprojs: 128
      dunits: 128
      adim: 128
      batchsize: 6
      opt: adam
      learning_rate: 0.001
      epochs: 10
      max_updates: 1200
      decoding: {beam_size: 5, lm_weight: 0.5, ctc_weight: 0.5}
    lm:
      lm_layers: 1
      lm_units: 128
      lm_opt: adam
      learning_rate: 0.005
      lm_batchsize: 16
      lm_epochs: 15
      max_updates: 1000
