# A Conformer recognizer with SpecAugment, speed perturbation and averaged epochs. Not from the thesis.
type: conformer-recognizer
elayers: 12
adim: 256
aheads: 4
eunits: 1024
kernel: 31
dlayers: 6
dunits: 2048
dropout: 0.1
mtlalpha: 0.3
specaugment: true
speed_perturbation: true
batchsize: 64
opt: adam
learning_rate: 0.002
warmup_steps: 15000
epochs: 50
average: 10
decoding: {beam_size: 20, ctc_weight: 0.3, lm_weight: 0.3}
