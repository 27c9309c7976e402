# A Transformer as we would train it today. Not from the thesis.
type: transformer
layers: 6
d_model: 512
d_ff: 2048
heads: 8
tie_embeddings: true
dropout: 0.1
label_smoothing: 0.1
batch_size: 4096
batch_unit: tokens
batches_per_update: 8
max_gpus: 8
precision: auto
optimizer: adam
adam_beta2: 0.98
max_grad_norm: 0
learning_rate: 2.0
decay_method: noamwd  # noam, then halved every decay_steps
warmup_steps: 4000
steps: 100000
start_decay_steps: 80000
decay_steps: 10000
checkpoint_steps: 2000
average: 5
text: {units: subwords, vocabulary: 32000, max_length: 150, clean: true}
decoding: {max_length: 200, length_penalty: [0.6, 1.0, 1.4], split_sentences: true}
