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
      units: 96
      embeddings: 48
      bidirectional: true
      dropout: 0.2
      learning_rate: 0.012
      batch_size: 48
      steps: 2400
      passes: 16
      start_decay_steps: 1400
      decay_steps: 300
      checkpoint_steps: 400
    transformer:
      model: transformer
      layers: 2
      d_model: 64
      d_ff: 128
      heads: 4
      dropout: 0.05
      attention_dropout: 0.0
      batch_size: 512
      learning_rate: 1.0
      decay_method: noamwd
      warmup_steps: 400
      steps: 3600
      passes: 22
      start_decay_steps: 2700
      decay_steps: 300
      checkpoint_steps: 600

translation:
  data: {train: demo-phrasebook}
  all: &words
    <<: *short
    steps: 1500
    passes: 5
    decoding: {split_sentences: true}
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
    whisper: &whisper {hub_id: openai/whisper-tiny}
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
      max_updates: 900
      decoding: {beam_size: 5, lm_weight: 0.5, ctc_weight: 0.5}
    lm: &lm
      lm_layers: 1
      lm_units: 128
      lm_opt: adam
      learning_rate: 0.005
      lm_batchsize: 16
      lm_epochs: 15
      max_updates: 1000

translit-tuned:
  data: {names: demo-places}
  systems:
    multilingual:
      <<: *short
      layers: 2
      d_model: 96
      d_ff: 256
      attention_dropout: 0.0
      batch_size: 1024
      learning_rate: 1.0
      warmup_steps: 300
      steps: 2000
      passes: 12
      start_decay_steps: 1400
      decay_steps: 200
      checkpoint_steps: 100
      average: 3

translation-tuned:
  data: {train: demo-phrasebook}
  systems:
    transformer: &subword-transformer
      <<: [*word-transformer, *words]
      embedding_init: cooccurrence
      checkpoint_steps: 100
      average: 3
      text: {vocabulary: 2000}

translation-study:
  data: {train: demo-phrasebook}
  systems:
    single:
      <<: *subword-transformer
      dropout: 0.1
      decoding: {length_penalty: 1.0}
    augmented: {dropout: 0.1, finetune: {steps: 300}}

translation-low-resource:
  data: {train: demo-phrasebook}
  systems:
    transformer:
      <<: *subword-transformer
      dropout: 0.1
      decoding: {length_penalty: [1.0, 1.6]}
    consensus: {decoding: {consensus: 16}}
    both: {decoding: {consensus: 16}}

translation-multilingual:
  data: {train: demo-phrasebook}
  systems:
    joint:
      <<: *subword-transformer
      dropout: 0.1
      decoding: {length_penalty: [1.0, 1.6]}
    consensus: {decoding: {consensus: 16}}
    both: {decoding: {consensus: 16}}

speech-cascade-tuned:
  data: {asr_train: demo-speech, mt_train: demo-phrasebook}
  systems:
    transformer: *subword-transformer
    whisper: *whisper
    lm: *lm
    asr:
      mels: 40
      elayers: 2
      adim: 96
      eunits: 256
      kernel: 15
      dlayers: 1
      dunits: 256
      mtlalpha: 0.7
      batchsize: 4
      learning_rate: 0.0015
      warmup_steps: 200
      epochs: 20
      max_updates: 1800
      average: 3
      toolkit: {specaug_conf: {replace_with_zero: false, freq_mask_width_range: [0, 7]}}  # as in the small profile
      decoding: {beam_size: 5, lm_weight: 0.5, ctc_weight: 0.7}
