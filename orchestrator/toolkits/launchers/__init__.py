"""Scripts that run inside the runtime. They import the toolkits and nothing of this package."""
