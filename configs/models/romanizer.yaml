# The rule-based baseline: uroman, with capitals added for scripts that have none.
type: romanizer
