# Sized for two cores; docs/recipes.md has the times. `steps` and `max_updates` are bounds: less data trains for less.
translit:
  data: {names: merhav-ash}
  all: &short
    precision: auto
    optimizer: adam
    adam_beta2: 0.98
    max_grad_norm: 5
    batches_per_update: 1
    max_gpus: 1
    label_smoothing: 0.1
  systems:
    lstm:
      layers: 1
      units: 128
      embeddings: 64
      bidirectional: true
      dropout: 0.2
      learning_rate: 0.008
      steps: 1600
      passes: 20
      start_decay_steps: 1000
      decay_steps: 200
      checkpoint_steps: 400
    "transformer*":
      layers: 2
      attention_dropout: 0.0
      batch_size: 512
      learning_rate: 0.7
      decay_method: noamwd
      warmup_steps: 300
      steps: 2000
      passes: 30
      start_decay_steps: 1400
      decay_steps: 200
      checkpoint_steps: 500
    # Table 4's shapes, at about a quarter of the width.
    transformer-baseline: {d_model: 128, d_ff: 512}
    transformer-a: {d_model: 64, d_ff: 512}
    transformer-b: {d_model: 64, d_ff: 256}
    transformer-c: {d_model: 64, d_ff: 256}
    transformer-d: {d_model: 16, d_ff: 256}
    transformer-e: {d_model: 32, d_ff: 128}

translation:
  data: {train: multi30k}
  all: &words
    <<: *short
    passes: 12
    text: {vocabulary: 10000}
    decoding: {split_sentences: true}
  systems:
    "*lstm": &word-lstm
      layers: 1
      units: 256
      embeddings: 192
      learning_rate: 0.003
      steps: 2400
      passes: 12
      start_decay_steps: 1600
      decay_steps: 250
      checkpoint_steps: 400
    transformer: &word-transformer
      layers: 2
      d_model: 192
      d_ff: 512
      heads: 4
      attention_dropout: 0.0
      batch_size: 1280
      learning_rate: 0.9
      decay_method: noamwd
      warmup_steps: 500
      steps: 3000
      passes: 12
      start_decay_steps: 2200
      decay_steps: 250
      checkpoint_steps: 150

speech-cascade:
  data: &speech {asr_train: small-speech, mt_train: demo-phrasebook}
  all: *words
  systems:
    blstm: *word-lstm
    transformer: *word-transformer
    whisper: &whisper {hub_id: openai/whisper-base}
    asr:
      mels: 24
      elayers: 2
      eunits: 128
      eprojs: 128
      dunits: 128
      adim: 128
      batchsize: 6
      opt: adam
      learning_rate: 0.001
      epochs: 20
      max_updates: 2400
      decoding: {beam_size: 10, lm_weight: 0.3, ctc_weight: 0.5}
    lm: &lm
      lm_layers: 1
      lm_units: 256
      lm_opt: adam
      learning_rate: 0.003
      lm_batchsize: 32
      lm_epochs: 20
      max_updates: 1500

translit-tuned:
  data: {names: merhav-ash}
  systems:
    multilingual:
      <<: *short
      layers: 3
      d_model: 128
      d_ff: 384
      dropout: 0.05
      label_smoothing: 0.0
      optimizer: muon
      batch_size: 3072
      sorted_pairs: 65536
      learning_rate: 1.6
      warmup_steps: 600
      steps: 4800
      passes: 16
      start_decay_steps: 3400
      decay_steps: 400
      checkpoint_steps: 200
      average: 3
      decoding: {length_penalty: 0.0}

translation-tuned:
  data: {train: multi30k}
  systems:
    transformer: &subword-transformer
      <<: [*word-transformer, *short]
      layers: 3
      d_model: 160
      d_ff: 384
      embedding_init: cooccurrence
      label_smoothing: 0.2
      learning_rate: 1.0
      warmup_steps: 350
      steps: 4200
      start_decay_steps: 3000
      decay_steps: 330
      average: 4
      text: {vocabulary: 6000, max_length: 100}
      decoding: {beam_size: 10, length_penalty: [1.0, 1.4, 1.8]}

translation-study:
  data: {train: multi30k}
  systems:
    single:
      layers: 4
      d_model: 128
      d_ff: 256
      heads: 4
      dropout: 0.25
      attention_dropout: 0.0
      label_smoothing: 0.2
      embedding_init: cooccurrence
      optimizer: muon
      batch_size: 2048
      batches_per_update: 1
      max_gpus: 1
      max_grad_norm: 5
      learning_rate: 1.8
      warmup_steps: 600
      steps: 7500
      passes: 45
      start_decay_steps: 6200
      decay_steps: 500
      checkpoint_steps: 250
      text: {vocabulary: 6000, max_length: 100}
    backward:
      layers: 2
      dropout: 0.1
      learning_rate: 0.9
      warmup_steps: 200
      steps: 1100
      start_decay_steps: 750
      decay_steps: 110
      checkpoint_steps: 100
      average: 2
    augmented: {dropout: 0.15, finetune: {steps: 3000, learning_rate: 0.003}}
    final: {best_of: [single, together]}  # on dev, `augmented` alone is no better than `single`

translation-low-resource:
  data: {train: multi30k}
  systems:
    transformer:
      layers: 2
      d_model: 160
      d_ff: 448
      dropout: 0.12
      attention_dropout: 0.0
      embedding_init: cooccurrence
      batch_size: 1536
      learning_rate: 0.8
      warmup_steps: 400
      steps: 5600
      passes: 45
      start_decay_steps: 4200
      decay_steps: 400
      checkpoint_steps: 200

translation-multilingual:
  data: {train: multi30k}
  systems:
    joint:
      layers: 3
      d_model: 192
      d_ff: 512
      dropout: 0.15
      attention_dropout: 0.0
      embedding_init: cooccurrence
      batch_size: 2048
      decay_method: linear
      learning_rate: 0.005
      warmup_steps: 400
      steps: 7500
      passes: 30
      checkpoint_steps: 1250
      average: 1
      text: {vocabulary: 4000, max_length: 80, subword_dropout: 0.05}
    tuned: {finetune: {steps: 300}}
    consensus: {decoding: {consensus: 32}}
    both: {decoding: {consensus: 32}}

speech-cascade-tuned:
  data: *speech
  systems:
    transformer:
      <<: *subword-transformer
      layers: 2
      d_ff: 448
      dropout: 0.15
      fit_dropout: true
      label_smoothing: 0.1
      optimizer: muon
      batch_size: 2048
      learning_rate: 1.2
      warmup_steps: 300
      steps: 7000
      passes: 200
      start_decay_steps: 5600
      decay_steps: 400
      checkpoint_steps: 200
      average: 6
      text: {vocabulary: 6000, max_length: 100, subword_dropout: 0.05, misspelling: 0.18}
    whisper: *whisper
    lm: *lm
    asr:
      encoder: branchformer
      elayers: 4
      adim: 128
      aheads: 2
      eunits: 512
      kernel: 15
      dropout: 0.0
      dlayers: 1
      dunits: 256
      mtlalpha: 1.0  # CTC alone: on a few hours of speech, an attention decoder learns far more slowly
      batchsize: 8
      opt: muon
      learning_rate: 0.0025
      warmup_steps: 500
      anneal: true
      epochs: 64
      max_updates: 8500
      average: 3
      # ESPnet's masks are zeros, which in log energies is loud noise. A short training cannot afford them.
      toolkit: {specaug_conf: {replace_with_zero: false, freq_mask_width_range: [0, 12]}}
      # The language model makes each character costly, and the penalty pays that back.
      decoding: {beam_size: 10, ctc_weight: 1.0, lm_weight: 0.8, penalty: 1.2}
    direct: {dlayers: 2, dunits: 512, dropout: 0.1}
