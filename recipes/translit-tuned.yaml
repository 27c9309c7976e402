# One model for all languages, chosen by a tag, that learns cleaned names word by word.
format: 1
task: translit
clean_names: true  # also splits by person, and adds a lower-cased NED
systems:
  multilingual:
    model: transformer-tuned
    multilingual: true
    tie_embeddings: false
    layers: 4
    d_model: 256
    d_ff: 1024
    heads: 4
    batches_per_update: 2
    max_gpus: 1
    text: {units: name-words, vocabulary: 2000, max_length: 50, clean: false}
    decoding: {max_length: 60, length_penalty: 1.0, split_sentences: false}
  romanizer: {model: romanizer}
