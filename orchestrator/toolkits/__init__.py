"""From specs to OpenNMT-py and ESPnet, and the environment they run in."""
