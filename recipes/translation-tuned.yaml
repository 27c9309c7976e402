# Shared subwords, tied embeddings, a cleaned corpus, averaged checkpoints, and a length penalty chosen on dev.
format: 1
task: translation
systems:
  transformer: {model: transformer-tuned}
