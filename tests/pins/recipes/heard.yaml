format: 1
task: speech-cascade
data: {asr_train: speech-train.tsv, asr_dev: speech-dev.tsv, asr_test: speech-test.tsv, mt_dev: dev, mt_test: test}
systems:
  asr: {model: conformer}
  mt: {model: transformer, data: {train: [train, {transcribed_by: asr}]}}
