"""The manual's pages, and following one as its reader would."""

import re
import shlex
import subprocess
import sys
from typing import NamedTuple

from helpers import ROOT, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    text: str

    @property
    def file(self):
        """The file that it is to be saved as, if its first line names one."""
        named = re.match(r"# (\S+\.(yaml|py))\n", self.text)
        return named[1] if named else None


def blocks(page, language=None):
    found = [Block(*match) for match in FENCE.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))]
    return [block for block in found if language in (None, block.language)]


def follow(page, folder, run_options):
    """Save the page's files and run its shell blocks in order, with run_options added to each `run`.

    Returns what each shell block printed, with the text block that the page shows after it, if there is one.
    """
    python, options = shlex.quote(sys.executable), shlex.join(run_options)
    programs = f"""
        set -e -o pipefail
        python() {{ {python} "$@"; }}
        orchestrator() {{ if [ "$1" = run ]; then set -- "$@" {options}; fi; python -m orchestrator "$@"; }}
    """
    printed, all_blocks = [], blocks(page)
    for block, following in zip(all_blocks, [*all_blocks[1:], Block("", "")], strict=True):
        if block.file:
            write(folder / block.file, block.text)
        elif block.language == "sh":
            command = ["bash", "-c", f"{programs}\n{block.text}"]
            done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            assert done.returncode == 0, done.stdout
            printed.append((done.stdout, following.text if following.language == "text" else None))
    return printed
