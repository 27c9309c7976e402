"""A report as a page, as terminal text, as LaTeX and as files."""
