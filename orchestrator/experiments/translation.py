"""English-German translation of text."""

from orchestrator.corpora.catalog import Catalog, Splits
from orchestrator.errors import OrchestratorError
from orchestrator.experiments import nmt
from orchestrator.experiments.evaluation import TRANSLATION_METRICS, overlap_step, score_step
from orchestrator.experiments.plan import Plan, Planning, System
from orchestrator.specs.recipe import Recipe
from orchestrator.specs.systems import NmtSpec


def text_splits(recipe: Recipe, catalog: Catalog, prefix: str = "") -> Splits:
    dev, tests = (recipe.data.get(prefix + part) for part in ("dev", "test"))
    return catalog.splits("parallel", recipe.required(f"{prefix}train"), dev, tests, recipe.split_seed)


def add_translator(
    result: Plan, planning: Planning, name: str, spec: NmtSpec, splits: Splits, prefix: str = ""
) -> dict[int, nmt.Model]:
    """Train one system with every seed, and score it on dev and the test sets."""
    recipe = planning.recipe
    if spec.multilingual or spec.text.units == "name-words":
        raise OrchestratorError(f"system {name}: multilingual and name-words are for transliteration only.")
    system = result.add(name, System(spec, data_keys=[prefix + part for part in ("train", "dev", "test")]))
    prepared = nmt.prepare_step("parallel text", spec, {"train": splits.train, "dev": splits.dev})
    overlap, models = overlap_step("parallel text", splits), {}
    for seed in recipe.seeds:
        model = models[seed] = nmt.model(planning.keep, recipe.label(name, seed), spec, seed, prepared, splits.dev)
        system.models[seed] = model.steps
        output = model.translate(recipe.label(name, seed), splits.scored())
        for split, corpus in splits.scored().items():
            scored = score_step(
                f"{name} {split}",
                TRANSLATION_METRICS,
                spec.text.target_style,
                {split: (output, corpus)},
                [overlap],
            )
            result.evaluate(name, split, seed, scored)
    return models


def plan(planning: Planning) -> Plan:
    recipe, catalog = planning.recipe, planning.catalog
    result, specs = Plan(), recipe.systems()
    splits = text_splits(recipe, catalog)
    for name, spec in specs.items():
        assert isinstance(spec, NmtSpec)
        add_translator(result, planning, name, spec, splits)
    return result
