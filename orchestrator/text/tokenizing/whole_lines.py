"""For a system that reads and writes text by itself."""


class WholeLines:
    """A line is one token."""

    def split(self, line: str) -> list[str]:
        return [line] if line else []

    def join(self, tokens: list[str]) -> str:
        return "".join(tokens)
