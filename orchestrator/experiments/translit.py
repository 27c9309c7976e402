"""Name transliteration into English, for each language."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from orchestrator.corpora.catalog import Catalog, Splits
from orchestrator.corpora.corpus import SOURCE, TARGET
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments import nmt
from orchestrator.experiments.evaluation import NAME_METRICS, overlap_step, score_step
from orchestrator.experiments.plan import Plan, Planning, System
from orchestrator.files import stored_lines, write_lines
from orchestrator.specs.recipe import Recipe
from orchestrator.specs.systems import NmtSpec
from orchestrator.text.lines import clean


def languages(recipe: Recipe, catalog: Catalog) -> list[str]:
    value = recipe.required("names")[0]
    held = catalog.languages(value)
    for language in recipe.languages or []:
        if language not in held:
            raise OrchestratorError(f"languages: {value.text} has no '{language}'. {suggest(language, held)}")
    return recipe.languages or held


def romanize(job: Job) -> dict[str, Any]:
    import pycountry
    import uroman

    romanizer = uroman.Uroman()
    code = getattr(pycountry.languages.get(alpha_2=job.settings["language"].partition("-")[0]), "alpha_3", None)

    # Scripts without case give no capitals, and some corpora have none in English either.
    capitals = any(line != line.lower() for line in stored_lines(Path("dev", TARGET)))

    def romanized(name: str) -> str:
        text = clean(romanizer.romanize_string(name, lcode=code))
        return text.title() if capitals and name == name.lower() else text

    for name in job.inputs:
        write_lines(f"{name}.hyp", map(romanized, stored_lines(Path(name, SOURCE))))
    return {}


def plan(planning: Planning) -> Plan:
    recipe, catalog = planning.recipe, planning.catalog
    value, result = recipe.required("names")[0], Plan()
    data: dict[str, Splits] = {
        language: catalog.splits_by_person(value, recipe.split_seed, language)
        if recipe.clean_names
        else catalog.splits("names", [value], None, None, recipe.split_seed, language)
        for language in languages(recipe, catalog)
    }
    result.names = {language: {"train": splits.train} | splits.scored() for language, splits in data.items()}
    overlaps = {language: overlap_step(language, splits, exact=True) for language, splits in data.items()}
    metrics = NAME_METRICS + ["ned_lc"] * recipe.clean_names

    def score_language(name: str, language: str, seed: int | None, output: Step, prefix: str = "") -> None:
        for split, corpus in data[language].scored().items():
            step = score_step(
                f"{name} {split}", metrics, "raw", {prefix + split: (output, corpus)}, [overlaps[language]]
            )
            result.evaluate(name, split, seed, step)

    def add_multilingual(name: str, spec: NmtSpec, system: System) -> None:
        corpora = {
            f"{part}-{language}": getattr(splits, part)
            for language, splits in data.items()
            for part in ("train", "dev")
        }
        sets = {
            f"{language}.{split}": corpus
            for language, splits in data.items()
            for split, corpus in splits.scored().items()
        }
        for language in data:
            result.add(f"{language}/{name}", System(parts=[name], data_keys=["names"]))
        for seed in recipe.seeds:
            model = nmt.model(
                planning.keep, recipe.label(name, seed), spec, seed, nmt.prepare_step(name, spec, corpora), None
            )
            system.models[seed] = model.steps
            output = model.translate(recipe.label(name, seed), sets, {key: key.partition(".")[0] for key in sets})
            for split in ("dev", "test"):
                pooled = {key: (output, corpus) for key, corpus in sets.items() if key.endswith(f".{split}")}
                result.evaluate(name, split, seed, score_step(f"{name} {split}", metrics, "raw", pooled, []))
            for language in data:
                score_language(f"{language}/{name}", language, seed, output, f"{language}.")
                system.targets += result.systems[f"{language}/{name}"].targets

    for name, spec in recipe.systems(list(data)).items():
        system, language = result.add(name, System(spec, data_keys=["names"])), name.partition("/")[0]
        if not isinstance(spec, NmtSpec):
            settings = {"language": language, "uroman": version("uroman")}
            output = Step("romanize", name, "decode", romanize, settings, data[language].scored())
            score_language(name, language, None, output)
        elif spec.multilingual:
            add_multilingual(name, spec, system)
        else:
            splits = data[language]
            prepared = nmt.prepare_step(language, spec, {"train": splits.train, "dev": splits.dev})
            for seed in recipe.seeds:
                model = nmt.model(planning.keep, recipe.label(name, seed), spec, seed, prepared, splits.dev)
                system.models[seed] = model.steps
                score_language(name, language, seed, model.translate(recipe.label(name, seed), splits.scored()))
    return result
