format: 1
max_jobs: 2
train: {partition: gpu, minutes: 60, gpus: 1}
