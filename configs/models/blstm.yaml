# The thesis' BLSTM (section 4.1.2). Each direction has half of the units.
model: lstm
bidirectional: true
