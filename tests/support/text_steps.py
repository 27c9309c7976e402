"""Runs a step that reads training data, such as a tokenization, in this process."""

import contextlib
from types import SimpleNamespace

from orchestrator.corpora.corpus import Pair, write_pairs


def run_on_pairs(action, folder, pairs, route, text, inputs=None, **settings):
    """The pairs are its train and its dev. `inputs` are further folders, by name. Gives the step's result."""
    for part in ("train", "dev"):
        (folder / part).mkdir(parents=True)
        write_pairs((Pair(*pair) for pair in pairs), folder / part)
    for name, source in (inputs or {}).items():
        (folder / name).symlink_to(source)
    job = SimpleNamespace(
        settings={"text": text, **settings},
        context={part: {part: route} for part in ("train", "dev")},
        inputs=list(inputs or {}),
        result_of=lambda _: {"lines": len(pairs)},
    )
    with contextlib.chdir(folder):
        return action(job)
