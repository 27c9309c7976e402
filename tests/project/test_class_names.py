"""A class's name says which class it is."""

import re
from collections import defaultdict

from helpers import ROOT


def test_no_two_classes_of_the_package_share_a_name():
    files = defaultdict(list)
    for path in (ROOT / "orchestrator").rglob("*.py"):
        for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            files[name].append(str(path.relative_to(ROOT)))
    assert "Step" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
