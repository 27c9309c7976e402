"""OpenNMT-py's update for a GPU: a few fixed shapes, replayed as CUDA graphs, with no wait for the device.

It computes with the model's own parameters, so checkpoints and exports are those of the plain update.
"""
