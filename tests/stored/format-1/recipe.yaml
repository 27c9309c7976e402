format: 1
task: translit
data:
  names: ru.tsv
systems:
  transformer:
    model: transformer
    layers: 1
    d_model: 4
    d_ff: 8
    heads: 1
    dropout: 0.05
    attention_dropout: 0.0
    batch_size: 512
    batches_per_update: 1
    max_grad_norm: 5.0
    precision: auto
    learning_rate: 1.0
    decay_method: noamwd
    warmup_steps: 20
    steps: 100
    start_decay_steps: 2700
    decay_steps: 300
    checkpoint_steps: 50
    adam_beta2: 0.98
    text:
      units: characters
