format: 1
task: speech-cascade
data:
  asr_train: speech-train.tsv
  asr_dev: speech-dev.tsv
  asr_test: speech-test.tsv
  mt_train: train
  mt_dev: dev
  mt_test: test
systems:
  whisper: {model: whisper, hub_id: whisper, finetune: {}}
  t5: {model: t5/system.yaml, finetune: {}}
