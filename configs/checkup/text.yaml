# What `doctor --train` trains with OpenNMT-py: a word-for-word code that these models learn in seconds.
format: 1
task: translation
all:
  layers: 1
  dropout: 0.0
  optimizer: adam
  max_grad_norm: 5
  decoding: {max_length: 12}
systems:
  transformer:
    model: transformer
    d_model: 32
    d_ff: 64
    heads: 2
    batch_size: 96
    batches_per_update: 4  # so that it takes up to four GPUs, as the thesis' does
    learning_rate: 0.5
    warmup_steps: 60
    steps: 300
    checkpoint_steps: 50
    average: 2
    precision: auto
  lstm:
    model: blstm
    units: 48
    embeddings: 24
    batch_size: 32
    learning_rate: 0.02
    steps: 300
    checkpoint_steps: 100
