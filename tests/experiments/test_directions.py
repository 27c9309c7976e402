"""Recipes whose source or target is a list: what is planned, and whole runs with stand-in toolkits."""

from collections import Counter

import pytest
from helpers import lines, read, write
from many_directions import EACH, write_corpora, write_recipe
from stand_in_project import Project

import orchestrator
from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.fingerprints import Fingerprints
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.planning.planner import make_plan
from orchestrator.specs.recipe import load_recipe


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("directions")
    write_corpora(folder, {"de": 20, "qaa": 20, "qab": 20})
    for name in ("mono/de.txt", "mono/qaa.txt", "some/de.txt"):
        write(folder / name, [f"Text of {name}."])
    return folder


@pytest.fixture
def planned(folder):
    def plan(*systems, settings=(), dev=None):
        """dev maps the labels of score steps, without ' dev', to their BLEU."""

        def result(step):
            value = (dev or {}).get(step.label.removesuffix(" dev")) if step.kind == "score" else None
            return value and {"rows": [{"metric": "bleu", "value": value}]}

        recipe = load_recipe(str(write_recipe(folder, *systems)), "demo", settings)
        return make_plan(recipe, Catalog(Fingerprints(folder / "f.json"), folder), lambda step: step, result)

    return plan


def training(plan, name):
    return plan.systems[name].models[1]["model"]


def parts(plan, name, which="train"):
    """Each part's route, and the path that it is read from."""
    data = training(plan, name).inputs["data"]

    def origin(step):
        return origin(step.inputs[step.refines]) if step.refines else step.context.get("name", step.kind)

    return [(*route[:3], origin(data.inputs[part])) for part, route in data.context[which].items()]


def test_a_factor_is_not_taken_for_the_peak_of_a_straight_line(planned):
    with pytest.raises(OrchestratorError, match=r"the peak itself, and 1\.7 would diverge"):
        planned("transformer: {decay_method: linear, learning_rate: 1.7}")
    assert training(planned("transformer: {decay_method: linear, learning_rate: 0.005}"), "transformer")


def test_one_training_learns_and_is_validated_on_every_direction(planned):
    plan = planned()
    assert {name: (each.kind, each.route.direction) for name, each in plan.systems.items() if "/" in name} == {
        "de/transformer": ("language", ("en", "de")),
        "qaa/transformer": ("language", ("en", "qaa")),
    }
    assert sum(step.stage == "train" for step in plan.steps()) == 1
    for which in ("train", "dev"):
        assert parts(plan, "transformer", which) == [("en", code, code, f"c/{code}/{which}") for code in ("de", "qaa")]


def test_both_sides_may_range_and_one_target_needs_no_tag(planned, folder):
    data = [f"data.{part}=demo-phrasebook" for part in ("train", "dev", "test")]
    both = planned(settings=["source=[en, de]", "target=[en, de]", *data])
    assert list(both.systems) == ["transformer", "en-de/transformer", "de-en/transformer"]
    data = [f"data.{part}='{folder}/c/{{source}}/{part}'" for part in ("train", "dev")]
    into_one = planned(settings=["source=[de, qaa]", "target=en", "data.test=null", *data])
    assert [route.stored for route in into_one.systems["transformer"].routes] == [
        ("de", "en", None),
        ("qaa", "en", None),
    ]


def test_directions_that_are_only_trained_on_count_once(planned):
    items = '[data.train, {path: "c/{target}/train", source: en, target: qab}, {path: data.train, reverse: true}]'
    plan = planned(f"transformer: {{data: {{train: {items}}}}}")
    assert sorted(parts(plan, "transformer")) == [
        ("de", "en", "en", "c/de/train"),
        *(("en", code, code, f"c/{code}/train") for code in ("de", "qaa", "qab")),
        ("qaa", "en", "en", "c/qaa/train"),
    ]
    assert {system for system, _, _ in plan.evaluations} == {"transformer", "de/transformer", "qaa/transformer"}


def test_each_direction_is_tuned_and_chooses_for_itself(planned):
    assert set(planned(*EACH).undecided) == {"final", "de/final", "qaa/final"}
    plan = planned(*EACH, dev={"de/transformer": 5, "de/tuned": 4, "qaa/transformer": 1, "qaa/tuned": 2})
    assert [plan.systems[f"{code}/final"].choice.chosen for code in ("de", "qaa")] == ["transformer", "qaa/tuned"]
    assert parts(plan, "qaa/tuned") == [("en", "qaa", "qaa", "c/qaa/train")]
    assert training(plan, "qaa/tuned").inputs["parent"].key == training(plan, "transformer").key
    assert [step.label for step in plan.evaluations["final", "test", 1].inputs.values()] == [
        "de/transformer test",
        "qaa/tuned test",
    ]


def test_a_joint_sweep_is_decided_by_the_mean_and_a_separate_one_by_each_direction(planned):
    sweep = "like: transformer, sweep: {dropout: [0.2, 0.3]}"
    dev = {"joint@dropout=0.2": 1, "joint@dropout=0.3": 2}
    dev |= {
        "de/apart@dropout=0.2": 2,
        "de/apart@dropout=0.3": 1,
        "qaa/apart@dropout=0.2": 1,
        "qaa/apart@dropout=0.3": 2,
    }
    plan = planned(f"joint: {{{sweep}}}", f"apart: {{{sweep}, each_direction: true}}", dev=dev)
    assert [plan.systems[name].spec.dropout for name in ("joint", "de/apart", "qaa/apart")] == [0.3, 0.2, 0.3]
    assert plan.systems["de/apart"].routes[0].tag is None and ("qaa/joint", "test", 1) in plan.evaluations


def test_an_ensemble_is_joint_or_for_each_direction_as_its_first_member_is(planned):
    more = ["deeper: {like: transformer, layers: 3}", "two: {ensemble: [transformer, deeper]}"]
    plan = planned(EACH[0], *more, "mixed: {ensemble: [tuned, transformer]}")
    assert plan.systems["two"].mean_of == ["de/two", "qaa/two"]
    assert [step.label for step in plan.systems["qaa/mixed"].models[1].values()][:2] == ["qaa/tuned", "transformer"]


@pytest.mark.parametrize(("apart", "translators"), [("false", ["back"] * 2), ("true", ["de/back", "qaa/back"])])
def test_back_translation_takes_each_directions_text(planned, apart, translators):
    item = '{text: "PATH/{target}.txt", translated_by: back, optional: true}'
    plan = planned(
        f"back: {{like: transformer, reverse: true, each_direction: {apart}}}",
        *(
            f"{name}: {{like: transformer, data: {{train: [data.train, {item.replace('PATH', name)}]}}}}"
            for name in ("mono", "some", "none")
        ),
    )
    made = [shard for each in plan.systems["mono"].synthetic for shard in each.shards]
    assert [(shard.settings["route"][:2], shard.inputs["text"].context["name"]) for shard in made] == [
        ((code, "en"), f"mono/{code}.txt") for code in ("de", "qaa")
    ]
    assert [shard.inputs["model"].label for shard in made] == translators
    assert plan.systems["qaa/back"].route.direction == ("qaa", "en")
    assert (len(plan.systems["some"].synthetic), list(plan.left_out)) == (1, ["none"])


def test_a_system_of_one_direction_has_no_prefix(planned):
    plan = planned("other: {like: transformer, target: qab}")
    assert parts(plan, "other") == [("en", "qab", None, "c/qab/train")] and "de/other" not in plan.systems


@pytest.mark.parametrize(
    ("systems", "settings", "message"),
    [
        ([], ["target=[en]"], "both 'en'"),
        ([], ["target=[de, a/b]"], "'a/b' is no language code"),
        ([], ["systems.de/transformer.layers=1"], "one system for all directions"),
        ([EACH[0], "two: {ensemble: [transformer, tuned]}"], [], "tuned has a model for each direction"),
        (
            [
                "back: {like: transformer, reverse: true}",
                "a: {like: transformer, data: {train: [data.train, {text: mono/de.txt, translated_by: back}]}}",
            ],
            [],
            "would be taken for text in 'de' and in 'qaa'",
        ),
    ],
)
def test_what_cannot_work_is_refused(planned, systems, settings, message):
    with pytest.raises(OrchestratorError, match=message):
        planned(*systems, settings=settings)


@pytest.mark.parametrize("recipe", ["translit", "speech-cascade"])
def test_only_translation_takes_lists(recipe):
    with pytest.raises(OrchestratorError, match="only in a translation recipe"):
        load_recipe(recipe, "demo", ["target=[de, fr]"])


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    write_corpora(tmp_path, {"de": 160, "qaa": 40})
    project = Project(tmp_path, monkeypatch, caplog)
    project.recipe = write_recipe(tmp_path, "transformer: {text.clean: false, decoding.length_penalty: 1.0}", *EACH)
    return project


@pytest.mark.whole
def test_a_run_has_the_mean_and_exports_all_directions(project, tmp_path):
    results = project.run()
    for system in ("transformer", "final"):
        own = [results.value(f"{code}/{system}", "chrf") for code in ("de", "qaa")]
        assert results.value(system, "chrf") == pytest.approx(sum(own) / 2) and own[0] != own[1]
        project.command("export", "mine", system, "--out", tmp_path / system)
        for row in (row for row in results.rows if row.system.endswith(f"/{system}") and row.metric == "chrf"):
            model = orchestrator.load_model(tmp_path / system, target=row.system.partition("/")[0])
            assert model.translate(lines(row.sources)) == lines(row.hypotheses)
        with pytest.raises(OrchestratorError, match="Name one with --target"):
            orchestrator.load_model(tmp_path / system)
    assert read(results.path)["direction"] == ["en", "*"]
    assert Counter(line.split()[0] for line in lines(project.model() / "data/train.src")) == {
        "<lang:de>": 160,
        "<lang:qaa>": 80,  # a quarter of the size, and so half as often
    }
    (mean,) = (line for line in project.command("report").splitlines() if line.strip().startswith("Mean"))
    assert f"{results.value('final', 'bleu'):.2f}" in mean
    project.recipe = write_recipe(tmp_path, "transformer: null", "again: {from: final}")
    assert project.run(name="again").value("again", "chrf") == pytest.approx(results.value("final", "chrf"))


@pytest.mark.whole
def test_a_table_that_names_no_languages_is_not_taken_for_all_of_them(project, tmp_path):
    table = write(tmp_path / "pairs.tsv", [f"Line {number}.\tZeile {number}." for number in range(30)])
    with pytest.raises(OrchestratorError, match="The same pairs are given for en into de and for en into qaa"):
        project.run(settings={"data.train": table}, only="transformer")


@pytest.mark.whole
def test_each_direction_tries_its_penalties_on_evenly_spread_lines(project, tmp_path, monkeypatch):
    monkeypatch.setattr("orchestrator.systems.decoding.PENALTY_LINES", 4)
    project.recipe = write_recipe(
        tmp_path,
        "transformer: {text.clean: false, decoding: {length_penalty: 1.0, safeguards: false}}",
        "own: {from: transformer, each_direction: true, decoding.length_penalty: [0.5, 2.0]}",
    )
    results = project.run(settings={"choose_by": "chrf"}, no_test=True)
    for code in ("de", "qaa"):
        (row,) = (row for row in results.rows if (row.system, row.metric) == (f"{code}/own", "chrf"))
        choice = read(
            project.work / "steps" / results.record.systems[row.system].runs[0].steps["penalty"] / "done.json"
        )
        tried = {penalty: value for penalty, value, _ in choice["dev_scores"]}
        on_a_third = orchestrator.score("chrf", lines(row.hypotheses)[::3], lines(row.references)[::3])
        assert tried[choice["chosen"]] == pytest.approx(on_a_third.value) != row.value
