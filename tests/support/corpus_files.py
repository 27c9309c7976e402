"""Corpora as the readers find them, without a step."""

from orchestrator.corpora.formats import parallel
from orchestrator.corpora.speech import layouts
from orchestrator.text.direction import Direction


def pairs_at(path, codes="en de", warnings=None):
    direction = Direction(*codes.split())
    files = parallel.find_files(path, direction, "test")
    return [
        entry.pair for entry in parallel.read_entries(files, direction, False, [] if warnings is None else warnings)
    ]


def speech_at(path, part="train", codes="en de"):
    direction = Direction(*codes.split())
    return layouts.read_set(*layouts.find_files(path, part, direction), direction)
