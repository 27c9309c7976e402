"""Plans the count of a score's lines that its models have learnt, from the steps that really trained them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from orchestrator.corpora.overlap import EXCLUDE, count_step, set_inputs
from orchestrator.engine.step import Step
from orchestrator.experiments.means import is_mean


class OverlapCount(NamedTuple):
    step: Step
    sets: list[str]  # those of its inputs that the score is on
    predates_removal: bool  # a model is from a release that left such lines in


def _learnt(step: Step) -> Iterator[Step]:
    """The corpora of the models behind an output: an ensemble's members, a recognizer, its LM, and all ancestors."""
    if step.stage == "train" and (data := step.inputs.get("data")):
        yield from (data.inputs[name] for name in data.context.get("train", ["text"]))
    for source in step.inputs.values():
        if source.stage in ("train", "decode"):
            yield from _learnt(source)


def _has_removal(corpus: Step) -> bool:
    return corpus.kind == EXCLUDE or bool(corpus.refines and _has_removal(corpus.inputs[corpus.refines]))


def _scored_sets(score: Step) -> list[Step]:
    return [step for name, step in score.inputs.items() if name.startswith("corpus")]


def overlap_counts(scores: Iterable[Step], are_names: bool) -> dict[str, OverlapCount]:
    """By the key of a score. Scores of the same training data share a step, which reads that data once."""
    corpora: dict[str, Step] = {}
    alike: dict[tuple[str, ...], list[Step]] = defaultdict(list)
    for score in (each for each in scores if not is_mean(each)):
        if learnt := {corpus.key: corpus for corpus in _learnt(score)}:
            corpora |= learnt
            alike[tuple(learnt)].append(score)
    found = {}
    for keys, group in alike.items():
        sets, own = set_inputs(each for score in group for each in _scored_sets(score)), [corpora[key] for key in keys]
        step, names = count_step(own, sets, are_names), {each.key: name for name, each in sets.items()}
        for score in group:
            scored = [names[each.key] for each in _scored_sets(score)]
            found[score.key] = OverlapCount(step, scored, not all(map(_has_removal, own)))
    return found


def without_excluded_sets(targets: Iterable[Step]) -> list[Step]:
    """As with_inputs, less the sets that were only kept out of training data."""
    steps: dict[str, Step] = {}

    def add(step: Step) -> None:
        if step.key not in steps:
            for name, source in step.inputs.items():
                if step.refines in (None, name):
                    add(source)
            steps[step.key] = step

    for target in targets:
        add(target)
    return list(steps.values())
