"""A score is never stale, and a trained model is never lost."""

import random
import shutil
from pathlib import Path

import pytest
from helpers import invented_names, lines, write
from stand_in_project import RECIPE, Project, scores

import orchestrator
from orchestrator.engine import step as steps
from orchestrator.engine.store import StepFolder
from orchestrator.experiments import runner

pytestmark = pytest.mark.whole


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    return Project(tmp_path, monkeypatch, caplog)


def of_system(results, system):
    return {key: value for key, value in scores(results).items() if key[0] == system}


def test_a_model_that_is_trained_again_is_decoded_and_scored_again(project):
    before = project.run()
    transformer, lstm = of_system(before, "transformer"), of_system(before, "lstm")
    shutil.rmtree(project.model())
    assert project.dry_run()["train transformer"] == "its output is missing"
    project.toolkits.luck = 1
    after = project.run()
    assert project.toolkits.trained == ["transformer"] and of_system(after, "lstm") == lstm
    fresh = of_system(project.run(workdir=project.folder / "fresh"), "transformer")
    assert of_system(after, "transformer") == fresh != transformer


def test_no_row_or_status_stands_for_a_model_that_was_replaced(project):
    project.run()
    shutil.rmtree(project.model())
    project.toolkits.luck = 1
    assert not of_system(project.run(only="lstm"), "transformer")
    planned = runner.Run(runner.RunOptions(str(project.recipe), name="mine", workdir=project.work))
    planned.pending = [step for step in planned.pending if step.stage == "train"]
    assert not of_system(planned.execute()[0], "transformer")
    assert "1 of 2 systems done" in project.command("status")


def test_an_input_made_again_with_the_same_content_costs_nothing_more(project):
    before = scores(project.run())
    for folder in project.work.glob("steps/tokenize-*"):
        shutil.rmtree(folder)
    assert project.dry_run()["train lstm"].startswith("only if tokenize")
    assert scores(project.run()) == before and set(project.toolkits.steps) == {"tokenize"}
    shutil.copytree(project.work, project.folder / "copy", symlinks=True, copy_function=shutil.copy)
    assert scores(project.run(workdir=project.folder / "copy")) == before and not project.toolkits.steps


def test_data_that_is_only_saved_again_trains_nothing_even_after_an_upgrade(project):
    before = scores(project.run())
    write(project.folder / "train.de", (project.folder / "train.de").read_text().replace("\n", "\r\n"))
    assert scores(project.run()) == before and not project.toolkits.trained
    project.command("clean", "--yes")
    assert scores(project.run()) == before and not project.toolkits.steps
    project.change_tokenizing()
    assert scores(project.run()) == before and not project.toolkits.trained


def test_a_new_revision_redoes_the_cheap_steps_alone(project):
    project.run()
    project.upgrade(score="Scores are rounded.")
    assert set(project.dry_run().values()) == {"new revision: Scores are rounded."}
    project.run()
    assert set(project.toolkits.steps) == {"score"}


def test_a_new_library_redoes_the_steps_that_use_it(project, monkeypatch):
    project.run()
    installed = steps._installed
    monkeypatch.setattr(steps, "_installed", lambda name: "99" if name == "sacrebleu" else installed(name))
    assert project.dry_run()["score lstm dev"] == f"new version: sacrebleu went from {installed('sacrebleu')} to 99."
    project.run()
    assert "score" in project.toolkits.steps and not project.toolkits.trained


def test_an_upgrade_keeps_models_with_their_data_until_they_are_retrained(project):
    before, model = scores(project.run()), project.model()
    vocabulary = lines(model / "data/vocab.src")
    project.change_tokenizing()
    project.upgrade(train="Averaging is right.", read="Reading is better.")
    kept = project.run()
    assert scores(kept) == before and not project.toolkits.trained
    assert project.said.count("Averaging is right.") == 1 and "--retrain '*'" in project.said
    for notes in (kept.details["notes"], kept.details["systems"]["lstm"]["notes"]):
        assert all(change in " ".join(notes) for change in ("Averaging", "another order", "Reading"))
    project.command("clean", "--yes")
    assert project.model() == model and lines(model / "data/vocab.src") == vocabulary

    retrained = project.run(retrain="trans*")
    assert project.toolkits.trained == ["transformer"] and (model / "model.pt").exists()
    assert lines(project.model() / "data/vocab.src") == vocabulary[::-1]
    assert not retrained.details["systems"]["transformer"]["notes"] and "--retrain lstm" in project.said
    for options in ({}, {"retrain": "trans*"}):
        assert scores(project.run(**options)) == scores(retrained) and not project.toolkits.steps
    assert "--retrain has nothing to do" in project.said


def test_a_half_finished_training_resumes_after_an_upgrade_on_its_own_data(project):
    unbroken = scores(project.run(workdir=project.folder / "fresh"))
    project.interrupt()
    project.change_tokenizing()
    for resumed in (["lstm", "transformer"], []):
        assert scores(project.run()) == unbroken and "another order" in project.said
        assert (sorted(project.toolkits.resumed), project.toolkits.trained) == (resumed, [])


def test_a_model_whose_data_comes_out_different_is_set_aside_with_that_data(project):
    project.run()
    model = project.model()
    weights, vocabulary = (model / "model.pt").read_text(), lines(model / "data/vocab.src")
    project.change_tokenizing(announced=False)
    for folder in project.work.glob("steps/tokenize-*"):
        (folder / "dev.src").unlink()
    project.run()
    assert sorted(project.toolkits.trained) == ["lstm", "transformer"] and f"{model}.old1" in project.said
    assert Path(f"{model}.old1/model.pt").read_text() == weights != (model / "model.pt").read_text()
    assert lines(f"{model}.old1/data/vocab.src") == vocabulary


@pytest.mark.parametrize("name", ["train.yaml", "training.json", "done.json", "ctranslate2/model.bin", "outputs.json"])
def test_damage_beside_the_weights_costs_no_training(project, name):
    before, path = scores(project.run(only="transformer")), project.model() / name
    path.write_bytes(path.read_bytes()[:20])
    assert scores(project.run(only="transformer")) == before
    assert not project.toolkits.trained and path.stat().st_size > 20


def test_damaged_weights_are_set_aside_and_a_cut_text_is_restored(project):
    results = project.run()
    before, weights = scores(results), project.model() / "model.pt"
    write(results.rows[0].hypotheses, "cut")
    assert scores(project.run()) == before and not project.toolkits.steps
    weights.write_text(weights.read_text()[::-1])
    assert project.dry_run()["train transformer"] == "its output is damaged (model.pt)"
    assert scores(project.run()) == before and project.toolkits.trained == ["transformer"]
    assert Path(f"{weights.parent}.old1/model.pt").read_text() == weights.read_text()[::-1]


def test_changed_settings_and_data_are_named_and_the_old_model_stays(project):
    project.run()
    model = project.model("lstm")
    reasons = project.dry_run("--set", "systems.lstm.dropout=0.25")
    assert reasons["train lstm"] == reasons["score lstm test"] and "transformer" not in " ".join(reasons)
    assert reasons["train lstm"].startswith("changed setting: dropout ") and reasons["train lstm"].endswith("-> 0.25")
    project.run(settings={"systems.lstm.dropout": 0.25})
    assert "lstm trains anew (changed setting: dropout" in project.said and (model / "model.pt").exists()
    write(project.folder / "train.de", lines(project.folder / "train.de")[::-1])
    assert project.dry_run()["train transformer"] == "changed data (train)"


def test_clean_spares_named_runs_and_names_the_models_that_it_removes(project):
    project.run()
    old, shared = project.model("lstm"), project.model()
    project.run("other", settings={"systems.lstm.dropout": 0.4})
    others = project.model("lstm", "other")
    shutil.move(project.work / "results/mine", project.folder / "away")
    assert "Every step is in use." in project.command("clean", "--yes")
    project.interrupt(settings={"systems.lstm.dropout": 0.25})
    assert "Every step is in use." in project.command("clean", "--yes")
    project.run(settings={"systems.lstm.dropout": 0.25})
    backup = shutil.copytree(old, f"{old}.backup", symlinks=True)
    shown = project.command("clean", "--yes")
    assert "the model of lstm, from the run mine" in shown and old.name not in shown
    assert not old.exists() and others.exists() and Path(backup, "model.pt").exists()

    notes = write(project.work / "results/other/notes.txt", "mine")
    assert "the model of lstm, from the run other" in project.command("clean", "--run", "other", "--yes")
    assert not others.exists() and shared.exists() and list(notes.parent.iterdir()) == [notes]
    assert "other" not in project.command("status")
    project.run(settings={"systems.lstm.dropout": 0.25})
    assert not project.toolkits.steps
    with pytest.raises(orchestrator.OrchestratorError, match="Did you mean 'mine'"):
        project.command("clean", "--run", "mien", "--yes")


def test_status_shows_languages_time_and_disk(project):
    project.run()
    markers = list(project.work.glob("steps/*/done.json"))
    for marker in markers:
        write(marker, '{"seconds": 3600}')
    write(project.model() / "done.json", '{"seconds": 5, "training_seconds": 7200}')
    with (project.model() / "large").open("wb") as file:
        file.truncate(3 * 10**9)
    expected = f"(en into de; its finished steps took {len(markers) + 1}.0 h; 3.0 GB on disk)"
    assert expected in project.command("status")


def test_a_system_without_a_training_is_linked_to_its_decoding(project):
    write(project.recipe, "task: translit\ndata: {names: ru.tsv}\nsystems: {rules: {model: romanizer}}")
    write(project.folder / "ru.tsv", ["\t".join(pair) for pair in invented_names(40)])
    project.run()
    described = StepFolder(project.work / "runs/mine/ru/rules").described()
    assert (described.stage, described.label) == ("decode", "ru/rules dev")


def test_download_only_does_no_step(project):
    assert project.run(download_only=True).rows == [] and not project.toolkits.steps


def _edit(project, draw, settings):
    """One thing that a user, or a failing disk, might do between two runs."""
    folders = sorted(path for path in project.work.glob("steps/[!.]*"))
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    files = [path for path in files if path.name != "log.txt"] + sorted(project.work.glob("results/mine/text/*/*"))
    names = project.folder / "ru.tsv"
    match draw.choice(["setting", "data", "save", "remove", "cut", "cut", "delete", "clean", "interrupt", "only"]):
        case "setting":
            key, values = draw.choice(
                [
                    ("all.dropout", [0.1, 0.2]),
                    ("systems.lstm.decoding.beam_size", [2, 3]),
                    ("seeds", [[1], [2], [1, 2]]),
                ]
            )
            settings[key] = draw.choice(values)
        case "data":
            write(names, ["\t".join(pair) for pair in invented_names(draw.choice([40, 50]))])
        case "save":
            write(names, "".join(line + draw.choice(["\n", "\r\n"]) for line in lines(names)))
        case "remove" if folders:
            shutil.rmtree(draw.choice(folders))
        case "cut" if files:
            path = draw.choice(files)
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        case "delete" if files:
            draw.choice(files).unlink()
        case "clean":
            project.command("clean", "--yes")
        case "interrupt" if not any(project.work.glob("steps/*/checkpoints")):
            project.interrupt(settings=settings | {"all.dropout": 0.2})
            project.run("other", settings=settings | {"all.dropout": 0.2}, only="*/lstm")
            project.run("other", settings=settings | {"all.dropout": 0.2})
        case "only":
            project.run(settings=settings, only="*/lstm")


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_the_results_are_those_of_a_fresh_work_folder(project, seed):
    draw, settings = random.Random(seed), {}
    write(
        project.recipe,
        RECIPE.replace("translation", "translit").replace("train: train, dev: dev, test: test", "names: ru.tsv"),
    )
    write(project.folder / "ru.tsv", ["\t".join(pair) for pair in invented_names(40)])
    project.run()
    for turn in range(5):
        for _ in range(draw.randint(1, 4)):
            _edit(project, draw, settings)
        fresh = project.run(workdir=project.folder / f"fresh{turn}", settings=settings)
        assert scores(project.run(settings=settings)) == scores(fresh)
    project.run(settings=settings)
    assert not project.toolkits.steps


def test_a_run_plans_again_once_a_choice_can_be_made(project, monkeypatch):
    make_plan = runner.make_plan

    def transformer_waits_for_lstm(recipe, catalog, keep, result, with_tests):
        plan = make_plan(recipe, catalog, keep, result, with_tests)
        if not all(map(result, plan.systems["lstm"].targets)):
            plan.undecided["transformer"] = "it waits for lstm"
            plan.systems["transformer"].targets = plan.systems["lstm"].targets
        return plan

    monkeypatch.setattr(runner, "make_plan", transformer_waits_for_lstm)
    shown = project.command("run", project.recipe, "--dry-run")
    assert "Not known yet:\n  transformer: it waits for lstm" in shown
    project.interrupt()
    assert project.toolkits.trained == ["lstm"]
    assert of_system(project.run(), "transformer")
    assert (project.toolkits.resumed, project.toolkits.trained) == (["lstm"], ["transformer"])
    assert "2 of 2 systems done" in project.command("status")
