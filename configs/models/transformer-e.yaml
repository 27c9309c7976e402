# Model E of the thesis' Table 4.
model: transformer
layers: 4
d_model: 128
d_ff: 512
heads: 4
