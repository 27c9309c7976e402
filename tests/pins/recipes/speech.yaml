# The real toolkits train these systems too, so they are tiny, and have no dropout, which differs between CPUs.
format: 1
task: speech-cascade
data:
  asr_train: speech-train.tsv
  asr_dev: speech-dev.tsv
  asr_test: speech-test.tsv
  transcripts: heard.txt
  mt_train: train
  mt_dev: dev
  mt_test: test
systems:
  asr:
    {model: vggblstmp, mels: 16, elayers: 1, eunits: 8, eprojs: 8, dunits: 8, adim: 8, batchsize: 4, epochs: 2,
     average: 2}
  quick:
    {model: conformer, encoder: branchformer, mels: 16, elayers: 1, eunits: 8, dlayers: 1, dunits: 8, adim: 8,
     aheads: 1, kernel: 3, dropout: 0.0, specaugment: false, speed_perturbation: false, batchsize: 4, epochs: 2,
     average: 1, warmup_steps: 2, anneal: true, opt: muon, learning_rate: 0.0002}
  lm: {model: character-lm, lm_layers: 1, lm_units: 8, lm_batchsize: 4, lm_epochs: 2}
  whisper: {model: whisper, hub_id: whisper}
  tied:
    model: transformer-tuned
    layers: 1
    d_model: 8
    d_ff: 8
    heads: 2
    dropout: 0.0
    precision: fp32
    batch_size: 256
    batches_per_update: 1
    learning_rate: 0.5
    warmup_steps: 2
    steps: 6
    checkpoint_steps: 3
    average: 2
    text: {vocabulary: 100, source_style: thesis, target_style: thesis}
