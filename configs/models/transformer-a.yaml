# Model A of the thesis' Table 4.
model: transformer
layers: 6
d_model: 256
d_ff: 2048
heads: 8
