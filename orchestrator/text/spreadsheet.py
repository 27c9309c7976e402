"""Users' text in a file that a spreadsheet opens."""


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text
