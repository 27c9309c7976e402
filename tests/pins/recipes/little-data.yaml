format: 1
task: translation
data: {train: train, dev: dev, test: test}
spell_like_dev: true
replacements: {de: {ß: ss, ".": "!"}}
choose_by: chrf
systems:
  transformer:
    model: transformer-tuned
    fit_dropout: true
    text: {vocabulary: 100, subword_dropout: 0.1}
    decoding: {consensus: 4}
  misheard: {like: transformer, sorted_pairs: 20, optimizer: muon, text: {misspelling: 0.1}}
