# For a few thousand pairs in any language: small subwords that are split at random, and decoding by consensus.
format: 1
task: translation
choose_by: chrf
spell_like_dev: true
systems:
  transformer:
    model: transformer-tuned
    layers: 5
    d_model: 256
    d_ff: 1024
    heads: 4
    dropout: 0.3
    fit_dropout: true
    batches_per_update: 1
    max_gpus: 1
    max_grad_norm: 5
    learning_rate: 1.0
    warmup_steps: 2000
    steps: 30000
    passes: 200
    start_decay_steps: 24000
    decay_steps: 2000
    checkpoint_steps: 500
    text: {vocabulary: 4000, max_length: 120, subword_dropout: 0.1}
    decoding: {length_penalty: [1.0, 1.4, 1.8, 2.2], retry_loops: true}
  consensus:
    from: transformer
    decoding: &agreed {consensus: 64, length_penalty: [0.6, 0.9, 1.2, 1.35, 1.5, 1.65, 1.8, 2.1], retry_loops: false}
  # The next three run only if there is text in the target language, as data.mono.
  backward: {like: transformer, reverse: true, needs: mono}
  augmented:
    from: transformer
    finetune: {}
    fit_dropout: false
    data:
      train:
        - {path: data.train, weight: 2}
        - {text: data.mono, translated_by: backward, tag: true}
  both: {from: augmented, decoding: *agreed}
  final: {best_of: [transformer, consensus, augmented, both]}
published:
  - &test
    system: Helsinki's multilingual model
    metric: chrf
    value: 21.6
    direction: [es, aym]
    lines: 1003
    source: AmericasNLP 2021. This is its submitted output, rescored.
  - <<: *test
    system: the winner
    value: 28.3
    source: AmericasNLP 2021. It had much more data, and Spanish-English pretraining.
  - &dev
    <<: *test
    system: the official baseline
    value: 18.8
    split: dev
    lines: 996
    source: AmericasNLP 2021.
  - <<: *dev
    system: Helsinki's bilingual Transformer
    value: 23.2
