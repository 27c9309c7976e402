"""Speed, memory and quality, measured against a peer in the same run. See docs/benchmarks.md."""
