format: 1
task: speech-cascade
data: {asr_train: talk.eaf}
systems:
  asr: {model: vggblstmp, style: raw}
