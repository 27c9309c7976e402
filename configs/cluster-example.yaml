# For `run --cluster FILE`. Copy it and put in your site's names. docs/cluster.md explains every key.
format: 1
max_jobs: 20  # in the queue at once, from this work folder
# torch: cu126  # for a V100, or a driver before 580

default:  # every step that uses no GPU runs here
  partition: cpu
  minutes: 240
  cpus: 4
  memory_gb: 16
  setup:  # shell lines, run before each step
    - export TMPDIR="${SLURM_TMPDIR:-/tmp}"

# Each kind of step may change any default.
prepare:
  minutes: 480
train:
  partition: gpu
  minutes: 720  # longer trainings are requeued, and resume
  gpus: 4  # at most; only a translation Transformer asks for more than one
  memory_gb: 48
  # gpu_type: a100
  # sbatch: {qos: long}
decode:  # leave this section out to decode on the CPU partition
  partition: gpu
  gpus: 1
score:
  local: true  # takes seconds, so it runs where the driver does
