"""A whole study through the real OpenNMT-py: killed in each stage, run again, widened, and exported."""

import json
import math

import pytest
import sacrebleu
from design_example import write_study
from helpers import cli, lines, read, start, wait_for, write
from slurm_cluster import running_cluster

import orchestrator
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.content.run_section import run_section
from testbed.processes import processes_in

pytestmark = pytest.mark.toolkits


def steps(work, kind):
    return {folder.name: read(folder / "step.json") for folder in work.glob(f"steps/{kind}-*")}


def is_under_way(work, kind, label):
    return any(
        each.get("label", "").startswith(label) and not (work / "steps" / key / "done.json").exists()
        for key, each in steps(work, kind).items()
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory, toolkit_python):
    folder = tmp_path_factory.mktemp("study")
    command = ["run", write_study(folder, 450), "--workdir", folder / "work"]

    def run(*more, **options):
        return cli(*command, *more, **options)

    run.folder, run.work, run.dry = folder, folder / "work", run("--dry-run").stdout
    for kind, label in [("translate", "grid@"), ("train", "backward"), ("synthesize", ""), ("translate", "augmented")]:
        driver = start(*command)
        wait_for(lambda: is_under_way(run.work, kind, label) or driver.poll() is not None, 900)  # noqa: B023
        assert driver.poll() is None, driver.stderr.read()
        driver.kill()
        wait_for(lambda: not processes_in(run.work))
    run()
    run.results = orchestrator.read_results(run.work / "results/study-demo")
    return run


def row_of(results, system, split="test"):
    return next(row for row in results.rows if (row.system, row.split, row.metric) == (system, split, "bleu"))


def test_a_dry_run_says_what_is_not_known_yet(study):
    unknown = study.dry.partition("Not known yet:")[2]
    assert all(f"  {name}: " in unknown for name in ("grid", "backward", "augmented", "final"))


def test_the_best_on_dev_is_chosen(study):
    results, systems = study.results, study.results.record.systems
    assert results.value("grid@dropout=0.1", "bleu", "dev") > results.value("grid@dropout=0.9", "bleu", "dev") + 10
    assert (systems["grid"].choice.chosen, systems["backward"].spec["dropout"]) == ("grid@dropout=0.1", 0.1)
    best = max(["grid", "augmented", "together"], key=lambda name: results.value(name, "bleu", "dev"))
    assert (systems["final"].choice.chosen, results.value("final", "bleu")) == (best, results.value(best, "bleu"))
    assert not any(row.split == "test" for row in results.rows if "@" in row.system)
    assert len(steps(study.work, "train")) == 5  # the first candidate is `transformer` itself


def test_each_direction_is_learnt_and_scored_against_its_own_side(study):
    for system, side in [("transformer", "fr"), ("backward", "en"), ("augmented", "fr"), ("together", "fr")]:
        row = row_of(study.results, system)
        assert lines(row.references) == lines(study.folder / f"corpus/test.{side}")
        assert row.value == pytest.approx(sacrebleu.corpus_bleu(lines(row.hypotheses), [lines(row.references)]).score)
        assert row.value > 15


def test_synthetic_pairs_are_the_backward_models_and_hold_no_test_line(study, tmp_path):
    (made,) = study.results.record.systems["augmented"].synthetic
    assert made.lines + sum(made.dropped.values()) == 102 and made.lines > 80 and made.dropped["in dev or test"] >= 2
    data = study.work / "runs/study-demo/augmented/data"
    sources, targets = (
        [line for shard in (1, 2) for line in lines(data / f"train2.{shard}/{side}.txt")]
        for side in ("source", "target")
    )
    assert set(targets) <= set(lines(study.folder / "mono.fr")[2:])
    cli("export", "study-demo", "backward", "--out", tmp_path / "m", "--workdir", study.work)
    assert orchestrator.load_model(tmp_path / "m", safeguards=False).translate(targets) == sources
    trained_on = lines(data / "train.src")
    real = len(lines(study.work / "runs/study-demo/transformer/data/train.src"))
    assert (sum(line.startswith("<synthetic> ") for line in trained_on), len(trained_on)) == (
        len(sources),
        2 * real + len(sources),
    )
    assert 60 < len(sources) <= made.lines  # the filter drops those whose numbers disagree
    assert "French into English" in (tmp_path / "m/README.md").read_text()
    assert (
        "translates fr into en, not from en"
        in cli("translate", "--model", tmp_path / "m", "--source", "en", fails=True).stderr
    )


def test_outside_output_is_scored_like_our_own(study):
    expected = sacrebleu.corpus_bleu(lines(study.folder / "rival.txt"), [lines(study.folder / "corpus/test.fr")])
    assert study.results.value("rival", "bleu") == pytest.approx(expected.score)
    assert any(
        warning.startswith("rival test: The output is") and "too short" in warning
        for warning in study.results.record.warnings
    )


def test_an_ensemble_exports_and_averages_its_members(study, tmp_path):
    row, scored = row_of(study.results, "together"), {}
    # Weak models seldom agree, so they get many lines.
    sources = write(tmp_path / "sources.en", lines(row.sources) + lines(study.folder / "corpus/train.en"))
    for system in ("together", "transformer", "deeper"):
        cli("export", "study-demo", system, "--out", tmp_path / system, "--workdir", study.work)
        printed = cli("translate", "--model", tmp_path / system, "--json", sources).stdout
        scored[system] = list(map(json.loads, printed.splitlines()))
    assert [line["text"] for line in scored["together"][: row.n]] == lines(row.hypotheses)
    agreed = [each for each in zip(*scored.values(), strict=True) if len({line["text"] for line in each}) == 1]
    assert agreed
    for together, first, second in ([line["candidates"][0]["score"] for line in each] for each in agreed):
        assert (
            0 < math.exp(together) < 1 and together >= (first + second) / 2 - 0.01 and together not in (first, second)
        )


def test_the_report_has_no_thesis_figures_for_another_pair(study):
    shown = cli("report", "--all", "--workdir", study.work).stdout
    assert "together" in shown and "Table 6" not in shown and "25.17" not in shown


def test_the_report_gives_an_ensembles_gain_over_its_best_member(study):
    results, members = study.results, ["transformer", "deeper"]
    assert results.record.systems["together"].parts == members
    (gains,) = (table for table in run_section(MeasuredRun(results)).tables() if table.key == "gains")
    (row,) = (row for row in gains.rows if row[0] == "together")
    best = max(results.value(member, "bleu") for member in members)
    assert row[4].measured == pytest.approx(results.value("together", "bleu") - best)


def test_a_rerun_does_nothing_and_one_more_value_trains_one_model(study):
    assert "steps to do" not in study().stderr
    before = steps(study.work, "train")
    study("--set", "systems.grid.sweep.dropout=[0.1, 0.9, 0.95]", "--name", "wider")
    assert [each["label"] for key, each in steps(study.work, "train").items() if key not in before] == [
        "grid@dropout=0.95"
    ]
    changed = study("--set", "systems.grid.sweep.dropout=[0.9, 0.95]", "--dry-run").stdout
    assert [line.split()[3] for line in changed.splitlines() if line.split()[:3] == ["to", "do", "train"]] == [
        "backward:",
        "augmented:",
    ]


def test_the_same_study_on_slurm(tmp_path, toolkit_python):
    """Its models learn nothing, so this also shows a training that goes on without any synthetic pair."""
    cluster = write(
        tmp_path / "cluster.yaml",
        "default: {partition: main, memory_gb: 0.5}\nprepare: {local: true}\nscore: {local: true}",
    )
    with running_cluster():
        results = orchestrator.run(write_study(tmp_path, 2), workdir=tmp_path / "work", cluster=cluster)
    assert {row.system for row in results.rows if row.split == "test"} == {
        *("transformer", "deeper", "grid", "backward", "augmented", "together", "rival", "final")
    }
    assert {folder.name.partition("-")[0] for folder in (tmp_path / "work/slurm").iterdir()} >= {
        "train",
        "translate",
        "synthesize",
    }
    assert any("no synthetic pair is left" in warning for warning in results.record.warnings)
