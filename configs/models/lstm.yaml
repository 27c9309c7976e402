# The thesis' LSTM (sections 3.1.2 and 4.1.2): OpenNMT-py's default model of 2019.
type: lstm
layers: 2
units: 500
embeddings: 500
dropout: 0.3
learning_rate: 1.0
learning_rate_decay: 0.5
warmup_steps: 4000  # listed by the thesis; no effect with SGD
batch_size: 64
steps: 200000
decoding:
  max_length: 100

# Not in the thesis: the 2019 defaults.
batch_unit: sentences
optimizer: sgd
start_decay_steps: 50000
decay_steps: 10000
max_grad_norm: 5
precision: auto-gpu  # a deviation: bf16 on a GPU that has it
