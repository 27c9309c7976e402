# The thesis' character language model (section 5.1.2), under ESPnet1's names.
type: character-lm
lm_layers: 2
lm_units: 650
lm_opt: sgd
lm_sortagrad: 0
lm_batchsize: 1024
lm_epochs: 20
lm_patience: 3
lm_maxlen: 150

learning_rate: 1.0  # ESPnet1's fixed rate for SGD; ESPnet2's default is 0.1
