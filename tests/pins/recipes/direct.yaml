format: 1
task: speech-cascade
data: {asr_train: speech-train.tsv, asr_dev: speech-dev.tsv, asr_test: speech-test.tsv}
systems:
  direct: {model: conformer, target: de}
