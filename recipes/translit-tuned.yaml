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
    decoding: {max_length: 60, length_penalty: 0.0, split_sentences: false}
  romanizer: {model: romanizer}
published:
  - &rerun
    system: Phonetisaurus
    metric: accuracy
    value: 49.1
    direction: [en, ar]
    lines: 12994
    is_rerun: true
    source: version 0.3.0 with its default settings, on the training and test files of Merhav and Ash 2018.
  - {<<: *rerun, direction: [en, ar], lines: 12994, value: 69.8, metric: accuracy_top3}
  - {<<: *rerun, direction: [en, he], lines: 10007, value: 51.7}
  - {<<: *rerun, direction: [en, he], lines: 10007, value: 74.3, metric: accuracy_top3}
  - {<<: *rerun, direction: [en, ru], lines: 32927, value: 62.1}
  - {<<: *rerun, direction: [en, ru], lines: 32927, value: 80.7, metric: accuracy_top3}
