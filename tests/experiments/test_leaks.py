"""No dev or test line is trained on, and a score says so where one is."""

import many_directions
import pytest
import soundfile
from helpers import lines, parallel_text, write
from stand_in_project import Project

from orchestrator.corpora.registered import phrasebook
from orchestrator.errors import OrchestratorError
from orchestrator.experiments.runner import Run, RunOptions
from testbed.tone_language import tones

pytestmark = pytest.mark.whole

HEAD = "task: translation\ndata: {train: train, dev: dev, test: test}\nsystems:\n"
TRAIN, DEV, TEST = (phrasebook.sentences(part, count) for part, count in (("train", 40), ("dev", 8), ("test", 8)))


@pytest.fixture
def project(tmp_path, monkeypatch, caplog):
    project = Project(tmp_path, monkeypatch, caplog)
    write_recipe(project, "mt: {model: transformer}")
    return project


def write_recipe(project, *systems, head=HEAD):
    write(project.recipe, head + "".join(f"  {system}\n" for system in systems))


def write_corpus(project, name, pairs):
    for side, language in enumerate(["en", "de"]):
        write(project.folder / f"{name}.{language}", [pair[side] for pair in pairs])


def learnt(project, system="mt", part="train", side="source"):
    return lines(project.model(system) / "data" / part / f"{side}.txt")


def overlap(results):
    return {(row.system, row.split): row.in_training for row in results.record.rows}


def test_either_side_of_a_dev_or_test_line_is_removed_whatever_its_case_and_punctuation(project):
    leaks = [
        (TEST[0].source.upper().rstrip(".?!"), "Etwas anderes."),
        ("Something else.", f"«{TEST[1].target}»"),
        TEST[2].reversed(),
        DEV[0],
    ]
    write_corpus(project, "train", [*leaks, *TRAIN])
    results = project.run()
    assert learnt(project) == [pair.source for pair in TRAIN]
    assert overlap(results) == {("mt", "dev"): 0, ("mt", "test"): 0}
    shown = project.command("run", project.recipe, "--name", "mine")
    assert "Removed from train: 4 of 44 lines" in shown and "in training" not in shown


def test_reversed_parts_and_a_parents_mixed_in_data_lose_them_too(project):
    write_corpus(project, "own", TRAIN[:3])
    write_corpus(project, "new", phrasebook.sentences("train", 30, "new"))
    write_recipe(
        project,
        "mt: {model: transformer, data: {train: [train, {path: test, reverse: true}]}}",
        "parent: {model: transformer}",
        "child: {from: parent, finetune: {mix: 1}, data: {train: new, test: own}}",
        "grandchild: {from: child, finetune: {}, data: {train: new, test: own}}",
    )
    found = overlap(project.run())
    assert learnt(project, part="train2") == []
    assert learnt(project, "child", "parent-train") == [pair.source for pair in TRAIN[3:]]
    assert [found[name, "test"] for name in ("mt", "parent", "child", "grandchild")] == [0, 0, 3, 3]


def test_what_is_kept_is_counted_for_each_system_and_marked_everywhere(project):
    write_corpus(project, "train", [*TRAIN, *TEST[:2]])
    write_recipe(
        project,
        "mt: {model: transformer}",
        "both: {model: transformer, data: {train: [train, {path: test, reverse: true}]}}",
        "other: {model: transformer, text: {vocabulary_from: mt}, data: {train: [train, dev]}}",
        "pair: {ensemble: [mt, other]}",
    )
    found = overlap(project.run(settings={"keep_overlap": True}))
    counts = {name: (found[name, "dev"], found[name, "test"]) for name in ("mt", "both", "pair")}
    assert counts == {"mt": (0, 2), "both": (0, 8), "pair": (8, 2)}
    shown = project.command("run", project.recipe, "--name", "again", "--set", "keep_overlap=true")
    assert "8 of 8 in training" in shown and "2 of the 8 lines of test" in shown
    compared = project.command("report", "--all").partition("Runs compared")[2]
    assert "2 of 8 in training" in compared
    for suffix in ("html", "md", "tex", "csv"):
        assert any("2 of 8 in training" in path.read_text() for path in project.work.rglob(f"*.{suffix}")), suffix
    project.command("export", "mine", "mt", "--out", project.folder / "out")
    assert "2 of 8 in training" in (project.folder / "out/README.md").read_text()


def test_only_a_change_in_what_is_removed_trains_again(project):
    write_corpus(project, "train", [*TRAIN, TEST[0]])
    write_corpus(project, "unseen", [TEST[0], *phrasebook.sentences("test", 5, "other")])
    write_corpus(project, "seen", TRAIN[:2])
    project.run()
    for settings, trained, count in [
        ({"data.test": str(project.folder / "unseen")}, [], 0),
        ({"data.test": str(project.folder / "seen")}, ["mt"], 0),
        ({"keep_overlap": True}, ["mt"], 1),
        ({}, [], 0),
    ]:
        assert (overlap(project.run(settings=settings))["mt", "test"], project.toolkits.trained) == (count, trained)


def test_nothing_left_to_train_on_is_an_error(project):
    write_corpus(project, "train", TEST)
    with pytest.raises(OrchestratorError, match=r"All 8 lines of train are also in a dev or test set.*keep_overlap"):
        project.run()
    write_recipe(project, "mt: {model: transformer, data: {train: [dev, test]}}")
    with pytest.raises(OrchestratorError, match="No training data is left for en"):
        project.run()


def test_a_held_out_pair_is_on_one_side_only(project):
    write_corpus(project, "train", TRAIN * 10)
    write_recipe(project, "mt: {model: transformer}", head="task: translation\ndata: {train: train}\nsystems:\n")
    sets = {row.split: lines(row.sources) for row in project.run().rows}
    assert (len(sets["dev"]), len(sets["test"]), len(learnt(project))) == (4, 4, 320)
    assert len({*sets["dev"], *sets["test"], *learnt(project)}) == 40


def test_a_joint_model_loses_the_test_lines_of_its_other_directions(project):
    many_directions.write_corpora(project.folder, {"de": 40, "qaa": 30})
    write(project.folder / "c/de/test.en", [pair.source for pair in TRAIN[:5]])
    write(project.folder / "c/de/test.de", [pair.target for pair in TRAIN[:5]])
    project.recipe = many_directions.write_recipe(project.folder)
    assert set(overlap(project.run(only="transformer")).values()) == {0}
    assert learnt(project, "transformer", "train-qaa") == [pair.source for pair in TRAIN[5:30]]


def test_names_match_as_pairs(project):
    train = ["ivan\tи в а н", "iwan\tи в а н", "ivan\tі в а н", "anna\tа н н а"]
    for part, rows in ((64, train), (16, ["olga\tо л ь г а"]), (20, ["IVAN\tИ В А Н"])):
        write(project.folder / f"names/wd_russian_{part}", [f"{row}\t1" for row in rows])
    write_recipe(project, "mt: {model: transformer}", head="task: translit\ndata: {names: names}\nsystems:\n")
    assert set(overlap(project.run()).values()) == {0}
    assert learnt(project, "ru/mt", side="target") == ["iwan", "ivan", "anna"]


def test_speech_matches_by_its_sound_and_text_by_the_transcripts(project):
    def clips(name, *rows):
        for sound, *_ in rows:
            soundfile.write(project.folder / f"{name}-{sound}.wav", tones(sound), 16000)
        table = (f"{name}-{sound}.wav\t{pair.source}\t{pair.target}" for sound, pair in rows)
        write(project.folder / f"{name}.tsv", ["audio\ten\tde", *table])

    clips("heard", ("ab", TRAIN[9]), ("ba", TRAIN[0]), ("cd", TRAIN[5]))
    clips("dev", ("de", DEV[0]))
    clips("test", ("ab", TRAIN[0]), ("ee", TRAIN[1]), ("ea", TEST[0]))
    write(project.folder / "lm.txt", [TRAIN[1].source.lower(), TRAIN[2].source])
    for part in ("dev", "test"):
        parallel_text(project.folder / f"text-{part}", part, 8)
    data = "asr_train: heard.tsv, asr_dev: dev.tsv, asr_test: test.tsv, lm_text: lm.txt, "
    data += "mt_train: train, mt_dev: text-dev, mt_test: text-test"
    head = f"task: speech-cascade\ndata: {{{data}}}\nsystems:\n"
    write_recipe(project, "asr: {model: vggblstmp}", "lm: {model: character-lm}", "mt: {model: transformer}", head=head)
    assert set(overlap(project.run()).values()) == {0}
    assert learnt(project, "asr") == [TRAIN[0].source, TRAIN[5].source]
    assert learnt(project, "lm", "text") == [TRAIN[2].source]
    assert learnt(project) == [pair.source for pair in TRAIN[2:]]
    clips("more", ("cc", TEST[1]))
    project.run(settings={f"data.test.{name}": str(project.folder / f"{name}.tsv") for name in ("test", "more")})
    assert project.toolkits.trained == []
    found = overlap(project.run(settings={"keep_overlap": True}))
    assert [found[name, "test"] for name in ("asr", "mt", "gold+mt", "asr+mt")] == [2, 0, 2, 2]


@pytest.mark.parametrize("recipe", ["translation", "speech-cascade"])
def test_the_thesis_corpora_stay_whole_beside_published_sets_only(recipe, project):
    def excluded(*settings):
        run = Run(RunOptions(recipe, "thesis", settings, workdir=project.work, data_dir=project.folder / "none"))
        steps = [step for step in run.steps if step.kind == "exclude"]
        assert steps
        return {each.label for step in steps for name, each in step.inputs.items() if name != "corpus"}

    assert excluded() == set()
    assert excluded(f"data.{'test' if recipe == 'translation' else 'mt_test'}={project.folder / 'test'}") == {"test"}


def test_a_model_of_an_earlier_release_is_kept_and_marked_until_it_is_retrained(project, monkeypatch):
    write_corpus(project, "train", [*TRAIN, *TEST[:2]])
    write_corpus(project, "seen", [*TEST[:2], TRAIN[0]])
    with monkeypatch.context() as earlier:
        earlier.setattr("orchestrator.experiments.data.system_data.exclude_step", lambda corpus, *_: corpus)
        project.run()
    results = project.run()
    assert (overlap(results)["mt", "test"], project.toolkits.trained) == (2, [])
    assert any("2 of the 8 lines of test" in each and "--retrain" in each for each in results.record.warnings)
    for options in ({"retrain": "mt"}, {"settings": {"data.test": str(project.folder / "seen")}}):
        assert (overlap(project.run(**options))["mt", "test"], project.toolkits.trained) == (0, ["mt"])
