# The second corpus repeats the first, so the held-out pairs have copies to remove.
format: 1
task: translation
data: {train: [train, more]}
systems:
  lstm: {model: lstm}
