# Model B of the thesis' Table 4.
model: transformer
layers: 6
d_model: 256
d_ff: 1024
heads: 8
