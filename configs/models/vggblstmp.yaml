# The thesis' recognizer (section 5.1.2), under ESPnet1's names.
type: rnn-recognizer
etype: vggblstmp
elayers: 6
eunits: 320
eprojs: 320
subsample: 1_2_2_1_1  # no effect after VGG, in ESPnet1 as well
dlayers: 1
dunits: 300
atype: dot
adim: 320
aconv_chans: 10  # this and the next have no effect with dot attention
aconv_filts: 100
mtlalpha: 0.5
batchsize: 30
maxlen_in: 800
maxlen_out: 150
sortagrad: 0
opt: adadelta
epochs: 15
patience: 3
decoding:  # with the epoch of best dev accuracy (model.acc.best)
  lm_weight: 1.0
  beam_size: 20
  penalty: 0.0
  maxlenratio: 0.0
  minlenratio: 0.0
  ctc_weight: 0.3

mels: 80  # ESPnet1 added pitch, which ESPnet2's front end lacks
