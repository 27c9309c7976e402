"""The generated reference, the JSON Schema, and the manual's links and recipes."""

import json
import re

import design_example
import pytest
from helpers import ROOT, parallel_text, write
from jsonschema import Draft7Validator
from manual import FENCE, PAGES, blocks

from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.fingerprints import Fingerprints
from orchestrator.experiments.planning.planner import make_plan
from orchestrator.specs.base import Spec, merged
from orchestrator.specs.layers import PROFILES
from orchestrator.specs.recipe import load_recipe
from orchestrator.specs.yaml_files import dump_yaml, parse_yaml, read_yaml
from orchestrator.systems.definitions.overrides import STARTING_KEYS
from tools.write_reference import keys, page, schema

VALIDATOR = Draft7Validator(json.loads((ROOT / schema.PATH).read_text(encoding="utf-8")))


@pytest.mark.parametrize("generator", [page, schema])
def test_the_reference_follows_the_specs(generator):
    is_current = (ROOT / generator.PATH).read_text(encoding="utf-8") == generator.text()
    assert is_current, f"{generator.PATH} is out of date. Run `make reference`."


def test_the_reference_gives_each_keys_type_and_default():
    text = (ROOT / page.PATH).read_text(encoding="utf-8")
    assert "| `text.max_length` | whole number from 1 to 1000 | `50` | Training pairs" in text
    assert "| `batch_unit` | `sentences`, `tokens` | – |" in text
    assert all(f"| `{key}` |" in text for key in STARTING_KEYS)


def test_a_key_needs_a_description():
    class Bare(Spec):
        depth: int = 1

    with pytest.raises(ValueError, match=r"Bare\.depth has no description"):
        keys.keys_of(Bare)


def test_the_schema_takes_the_shipped_recipes_and_a_study():
    Draft7Validator.check_schema(VALIDATOR.schema)
    profiles = {name: read_yaml(ROOT / f"configs/profiles/{name}.yaml") for name in PROFILES}
    recipes = list((ROOT / "recipes").glob("*.yaml"))
    assert recipes
    for path in recipes:
        VALIDATOR.validate(read_yaml(path) | {"profiles": {name: profiles[name][path.stem] for name in profiles}})
    VALIDATOR.validate(parse_yaml(design_example.RECIPE.replace("STEPS", "10"), "study"))
    raw = "systems: {a: {toolkit.rnn_type: GRU, data.test.news: x, sweep: {text: {vocabulary: [1]}}}, b: null}"
    VALIDATOR.validate(parse_yaml(raw, "raw"))


@pytest.mark.parametrize(
    "recipe",
    [
        "sorce: es",
        "data: {trian: corpus/train}",
        "all: {dropuot: 0.1}",
        "all: {like: a}",
        "systems: {a: {lkie: b}}",
        "systems: {a: {dropout: 1.5}}",
        "systems: {a: {text: {vocabluary: 500}}}",
        "systems: {a: {text.units: syllables}}",
        "systems: {a: {sweep: {dropuot: [0.1]}}}",
        "systems: {a: {sweep: {dropout: 0.1}}}",
        "systems: {a: {finetune: {step: 3}}}",
        "systems: {a: {data: {train: [{text: mono.fr, translatedby: b}]}}}",
        "profiles: {demo: {systems: {a: {layres: 1}}}}",
        "profiles: {tiny: {}}",
    ],
)
def test_the_schema_refuses_a_wrong_key_or_value(recipe):
    assert not VALIDATOR.is_valid(parse_yaml(recipe, "recipe"))


def test_the_schema_takes_the_manuals_recipes():
    files = [parse_yaml(block.text, path.name) for path in PAGES for block in blocks(path, "yaml")]
    recipes = [file for file in files if {"extends", "task", "systems"} & set(file)]
    assert len(recipes) > 10
    for recipe in recipes:
        VALIDATOR.validate(recipe)


def test_the_examples_of_studies_add_up_to_one_recipe(tmp_path):
    recipe = {}
    for block in blocks("studies.md", "yaml"):
        recipe = merged(recipe, parse_yaml(block.text, "studies.md"))
    for name in ("corpus/train", "corpus/dev", "corpus/test", "clinic/train"):
        parallel_text(tmp_path / name, name.rpartition("/")[2], 20)
        (tmp_path / f"{name}.de").rename(tmp_path / f"{name}.fr")
    for name in ("mono.fr", "rival.txt"):
        write(tmp_path / name, ["Une phrase."] * 20)

    def result(step):
        return {"rows": [{"metric": "chrf", "value": 1.0}]} if step.kind == "score" else None

    loaded = load_recipe(str(write(tmp_path / "study.yaml", dump_yaml(recipe))))
    plan = make_plan(loaded, Catalog(Fingerprints(tmp_path / "f.json"), tmp_path), lambda step: step, result)
    assert (set(recipe["systems"]) - set(plan.systems), list(plan.left_out), plan.undecided) == (
        {"mixed"},
        ["mixed"],
        {},
    )
    assert "grid@dropout=0.3,text.vocabulary=500" in plan.systems


def prose(path):
    return FENCE.sub("", path.read_text(encoding="utf-8"))


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    linked = set()
    for path in PAGES:
        for address in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(path)):
            name, _, anchor = address.partition("#")
            target = (path.parent / name).resolve() if name else path
            assert target.exists(), f"{path.name}: {address}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", prose(target), re.M)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{path.name}: {address}"
            if path.name == "README.md":
                linked.add(target)
    assert {path.resolve() for path in PAGES[1:]} <= linked
