# For several directions with little data each: one model for all, then whatever pays on dev for each direction.
format: 1
task: translation
choose_by: chrf
spell_like_dev: true
systems:
  joint:
    model: transformer-tuned
    d_model: 384
    d_ff: 1536
    heads: 4
    dropout: 0.3
    fit_dropout: true
    optimizer: muon
    batches_per_update: 1
    max_gpus: 1
    sorted_pairs: 65536
    max_grad_norm: 5
    warmup_steps: 2000
    steps: 80000
    passes: 80
    start_decay_steps: 64000
    decay_steps: 5000
    average: 3
    data: {temperature: 3}
    text: {vocabulary: 8000, max_length: 120, subword_dropout: 0.1}
    decoding: {length_penalty: [1.0, 1.4, 1.8], retry_loops: true}
  tuned: {from: joint, finetune: {}, each_direction: true}
  consensus:
    from: joint
    each_direction: true  # the languages differ much in the length penalty that they need
    decoding: &agreed {consensus: 64, length_penalty: [0.6, 0.9, 1.2, 1.35, 1.5, 1.65, 1.8, 2.1], retry_loops: false}
  both: {from: tuned, decoding: *agreed}
  final: {best_of: [joint, tuned, consensus, both]}
