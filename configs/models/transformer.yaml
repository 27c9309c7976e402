# The thesis' Transformer (section 4.1.3), and its transliteration baseline (section 3.1.3).
# Its "max generator batches: 2" only saved memory, and OpenNMT-py no longer has it.
type: transformer
layers: 6
d_model: 512
d_ff: 2048
heads: 8
dropout: 0.1
batch_size: 4096
optimizer: adam
adam_beta1: 0.9
adam_beta2: 0.998
learning_rate: 2.0
decay_method: noam
warmup_steps: 8000
label_smoothing: 0.1
steps: 200000
decoding:
  max_length: 100

# Not in the thesis: assumed from OpenNMT-py's FAQ of 2019.
batch_unit: tokens
batches_per_update: 8  # 2 on each of 4 GPUs; the same on any number of GPUs
max_grad_norm: 0
max_gpus: 4
precision: auto-gpu  # a deviation: bf16 on a GPU that has it
