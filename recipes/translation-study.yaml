# For tens of thousands of pairs or more: one model, then back-translation and an ensemble, and the best of them on dev.
format: 1
task: translation
systems:
  single:
    model: transformer-tuned
    d_model: 256
    d_ff: 1024
    heads: 4
    dropout: 0.3
    fit_dropout: true
    batches_per_update: 2
    max_gpus: 2
    sorted_pairs: 65536
    warmup_steps: 2000
    steps: 60000
    passes: 120
    start_decay_steps: 48000
    decay_steps: 4000
    checkpoint_steps: 1000
    average: 8
    text: {vocabulary: 16000}
    decoding: {length_penalty: [1.0, 1.4, 1.8], split_sentences: false}
  # The next three run only if there is text in the target language, as data.mono.
  backward: {like: single, reverse: true, needs: mono, decoding: {length_penalty: 1.0}}
  augmented:
    from: single
    finetune: {}
    fit_dropout: false
    data:
      train:
        - {path: data.train, weight: 3}
        - {text: data.mono, translated_by: backward, tag: true, beam_size: 1}
  together: {ensemble: [single, augmented]}
  final: {best_of: [single, augmented, together]}
published:
  - system: Transformer-Tiny
    metric: bleu
    value: 41.02
    direction: [en, de]
    lines: 1000
    tokenize: none
    source: Wu et al. 2021, on the tokenized Multi30k's test set of 2016, without extra data.
