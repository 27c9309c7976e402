"""Exported tables in a real LaTeX document."""

import re
import shutil
import subprocess

import pytest


def typeset(tables, folder):
    """The text of a default article that has booktabs and these files. Nothing may reach past its margins."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")
    inputs = [rf"\input{{{shutil.copy(table, folder)}}}\clearpage" for table in tables]
    assert len(set(inputs)) == len(tables) > 0, "two files have one name"
    document = [r"\documentclass{article}\usepackage{booktabs}\begin{document}", *inputs, r"\end{document}"]
    (folder / "paper.tex").write_text("\n".join(document))
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=folder, capture_output=True)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[log.find("\n!") :][:2000]
    assert not re.findall(r"(?s).{0,150}(?:Overfull|Float too large|multiply defined).{0,200}", log)
    return " ".join(subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder, text=True).split())
