"""What the report finds in a run: the answer, the gains and the explanations, checked by value."""

import pytest
from helpers import write

from orchestrator import read_results, score
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.content.curves import charts
from orchestrator.report.content.run_section import run_section
from orchestrator.report.content.settings import cards
from orchestrator.report.rendering import terminal, terminal_tables
from orchestrator.report.sections import Section
from orchestrator.report.tables import Figure, Table
from orchestrator.scoring.word_counts import read_frequencies, words, write_frequencies
from testbed.made_up_studies import Study, many_systems, training

FAST = {"metrics": ("wer",), "takes": "speech"}  # sacrebleu's resampling is slow for a unit test


def section(study, **record):
    return run_section(MeasuredRun(read_results(study.write(**record))))


def recognizers(folder, **errors):
    study = Study(folder, "fr", "fr", "speech-cascade", lines=40)
    for name, error in errors.items():
        study.add(name, error, **FAST)
    return study


def written(folder, references, outputs, metric="wer", more=(), **row):
    """A run whose systems gave exactly these lines."""
    study = Study(folder, "fr", "fr", "speech-cascade" if metric == "wer" else "translit")
    write(folder / "references", references)
    further = [write(folder / f"more{at}", lines).name for at, lines in enumerate(more)]
    for name, lines in outputs.items():
        write(folder / name, lines)
        found = score(metric, lines, references, *more)
        study.add(name, 0, splits=(), kind="outputs", takes="speech" if metric == "wer" else "text")
        scored = {"metric": metric, "value": found.value, "n": found.n, "signature": found.signature}
        paths = {"hypotheses": name, "references": "references", "further_references": further}
        study.rows.append({"system": name, "split": "test"} | scored | paths | row)
    return section(study)


def numbers(table):
    return [[cell if isinstance(cell, str) else cell.measured for cell in row] for row in table.rows]


def tables(found):
    return {table.key: table for table in found.tables()}


def test_a_lower_error_rate_wins_and_gains(tmp_path):
    study = recognizers(tmp_path, base=0.4, tuned=0.1)
    study.systems["tuned"]["parent"] = "base"
    found, gain = section(study), study.value("base", "wer") - study.value("tuned", "wer")
    assert "`tuned` is best" in found.answer[1] and f"`base` by {gain:.2f}, which is significant" in found.answer[1]
    cell = tables(found)["gains"].rows[0][4]
    assert cell.measured == pytest.approx(gain) and 0 < cell.interval[0] < gain < cell.interval[1] and cell.bold


def test_seeds_are_shown_and_a_lucky_one_proves_nothing(tmp_path):
    study = Study(tmp_path, "fr", "fr", "speech-cascade", lines=80)
    for name, errors in {"lucky": (0.1, 0.5), "steady": (0.45, 0.55)}.items():
        for seed, error in enumerate(errors, 1):
            study.add(name, error, ("test",), seeds=(seed,), **FAST)
    found, values = section(study), [row["value"] for row in study.rows]
    assert "means over 2 seeds" in found.answer[0] and "which is not significant" in found.answer[1]
    assert "Its seeds score {:.2f} and {:.2f}, against {:.2f} and {:.2f}.".format(*values) in found.answer[1]
    assert [value for row in numbers(tables(found)["seeds"]) for value in row[3:5]] == pytest.approx(values)
    study.rows = study.rows[::2]
    found = section(study)
    assert "do not cover the luck of a training" in found.answer[0] and "which is significant" in found.answer[1]


def test_a_run_prints_its_findings(tmp_path):
    results = read_results(recognizers(tmp_path, asr=0.1).write(warnings=["asr test: 20% of the lines loop."]))
    assert list(terminal.run_summary(results))[-1] == "! asr test: 20% of the lines loop."


def test_what_several_steps_warn_of_is_said_once(tmp_path):
    warnings = ["asr dev: Digits stay.", "Beware.", "asr test: Digits stay.", "mt: It loops: often."]
    found = section(recognizers(tmp_path, asr=0.1), warnings=warnings)
    assert found.warnings == ["asr dev and asr test: Digits stay.", "Beware.", "mt: It loops: often."]


def test_many_directions_are_ranked_by_their_mean(tmp_path):
    study = Study(tmp_path, "*", "*", lines=20)
    for base, error in (("good", 0.1), ("bad", 0.6)):
        for pair in ("es-aym", "aym-es"):
            study.add(f"{pair}/{base}", error, ("test",), ("wer",), base=base, language=pair, direction=pair.split("-"))
        study.add(base, error, ("test",), ("wer",), kind="directions")
        study.rows[-1] |= {"value": 99, "mean_of": [f"es-aym/{base}", f"aym-es/{base}"]}
    found, mean = section(study), (study.value("es-aym/good", "wer") + study.value("aym-es/good", "wer")) / 2
    assert "2 systems at translating in 2 directions" in found.answer[0] and f"mean WER {mean:.2f}" in found.answer[1]
    assert [row[0] for row in found.main.rows] == ["Mean", "Spanish into Aymara", "Aymara into Spanish"]


def test_a_small_lead_is_not_called_significant(tmp_path):
    references = ["a b c d"] * 20
    found = written(
        tmp_path, references, {"one": ["a b c x", *references[1:]], "two": [*references[2:], "a x c d", "a b x d"]}
    )
    assert "It beats `two` by 1.25, which is not significant" in found.answer[1]


def test_the_choice_on_dev_is_named_when_another_wins_on_test(tmp_path):
    study = recognizers(tmp_path, lucky=0.1, steady=0.3)
    study.add("final", 0.3, kind="choice", choice={"metric": "wer", "chosen": "steady"}, **FAST)
    expected = f"The choice on dev, `final`, is `steady`, and scores {study.value('steady', 'wer'):.2f}."
    assert expected in section(study).answer[1]


@pytest.mark.parametrize(("split", "warned"), [("dev", True), ("test", False)])
def test_a_run_with_one_set_only(tmp_path, split, warned):
    study = Study(tmp_path, "fr", "fr", "speech-cascade", lines=10)
    study.add("only", 0.2, (split,), kind="outputs", **FAST)
    found = section(study)
    assert found.answer[1].startswith(f"On {split} (10 lines), `only` scores WER")
    assert any("No test set is scored" in each for each in found.warnings) == warned


def test_a_run_that_waits_for_its_sweep(tmp_path):
    study = Study(tmp_path, "fr", "aym")
    study.add("grid-1", 0, (), candidate_of="grid", complete=False)
    candidates = [{"system": "grid-1", "settings": {"layers": 1}}]
    study.add("grid", 0, (), kind="choice", complete=False, choice={"metric": "bleu", "candidates": candidates})
    found = section(study, undecided={"later": "it waits for grid"})
    assert (found.answer, found.main, found.plots()) == (["No system of this run is scored yet."], None, [])
    assert found.warnings[-1] == "Not decided yet: `later` (it waits for grid)."
    assert numbers(tables(found)["choice-1"]) == [["1", None, ""]]


def test_scores_by_length_and_frequency_and_the_confusions(tmp_path):
    write(tmp_path / "counts", ["le\t500", "chat\t3"])
    references = ["le chat", "le chat voit le chien"]
    outputs = {"one": ["le chat", "le chat voit le"], "two": ["la chat", "la chat voit le chien"]}
    found = tables(written(tmp_path, references, outputs, frequencies="counts"))
    assert numbers(found["frequency-1"]) == [
        ["0", 2, 50, 100],
        ["2–4", 2, 100, 100],
        ["100–999", 3, 100, pytest.approx(100 / 3)],
    ]
    assert numbers(found["length-1"]) == [["2", 1, 0, 50], ["5", 1, 20, 20]]
    assert numbers(found["confusions-1"]) == [["one", "chien", "(nothing)", 1], ["two", "le", "la", 2]]
    assert [row[2] for row in found["differences-1"].rows] == ["le chat", "la chat", "le chat"]


def test_letters_are_confused_in_names_and_further_references_count(tmp_path):
    found = written(tmp_path, ["Yuri", "Yana"], {"one": ["Iuri", "Jana"]}, "ned", more=[["Iuri", "Yana"]])
    assert "scores NED 12.50" in found.answer[1]
    assert numbers(tables(found)["confusions-1"]) == [["one", "Y", "I", 1], ["one", "Y", "J", 1]]


def test_words_are_counted_in_any_script(tmp_path):
    assert words("Jach'a uru, 東京へ! नमस्ते दुनिया") == ["Jach'a", "uru", "東", "京", "へ", "नमस्ते", "दुनिया"]
    write_frequencies(tmp_path / "counts", ["a b, a.", "c"], ["a d"])
    assert read_frequencies(tmp_path / "counts") == {"a": 2}


def test_the_length_ratio_stands_beside_chrf(tmp_path):
    study = Study(tmp_path, "es", "aym", lines=5)
    study.add("long", 0.1, ("test",), metrics=("chrf",))
    study.rows[0]["output"] = {"length_ratio": 1.49, "looping": 0.2, "copied": 0.0, "at_limit": 0.05}
    found = tables(section(study))
    for table in (found["main"], found["scores"]):
        assert numbers(table)[0][table.header.index("chrF") + 1] == 1.49
    assert numbers(found["output"]) == [["long", "test", 1.49, 20, 0, 5]]
    header, _, row = list(terminal.run_summary(read_results(tmp_path)))[2:5]
    assert header.endswith("chrf   length ratio") and row.endswith("1.49")


@pytest.mark.parametrize("grouped", [False, True])
def test_a_run_of_any_size_fits_a_small_terminal(monkeypatch, grouped):
    monkeypatch.setattr(terminal_tables, "width", lambda: 80)
    rows = [[f"set {at // 30}", f"system-{at}", *[Figure(12.3, (11, 13))] * 12] for at in range(90)]
    table = Table(
        "main", "Scores", ["Set", "System", *(f"transformer-baseline-{at}" for at in range(12))], rows, grouped=grouped
    )
    lines = terminal.brief(Section("run", "run", ["Long. " * 400], ["Beware of this."] * 50, table))
    assert len(lines) <= 36 and max(map(len, lines)) <= 80
    assert any("system-0" in line and "12.30" in line for line in lines) and any(
        "--all prints it" in line for line in lines
    )
    assert any("system-60" in line for line in lines) == grouped


def test_outside_figures_stand_beside_the_set_that_they_hold_for(tmp_path):
    figure = {
        "system": "theirs",
        "metric": "wer",
        "value": 30.0,
        "source": "A paper",
        "split": "test",
        "is_rerun": False,
    }
    figure |= {"direction": None, "lines": None}
    others = [{"lines": 41}, {"direction": ["de", "de"]}, {"metric": "bleu"}, {"split": "news"}]
    published = [figure | {"lines": 40}, *(figure | other | {"system": "unrelated"} for other in others)]
    study = recognizers(tmp_path, good=0.1, bad=0.5)
    ((_, system, _, theirs, name, ours, difference, source),) = tables(section(study, published=published))[
        "outside"
    ].rows
    measured = read_results(tmp_path).value("good", "wer")
    assert (system, theirs.published, theirs.measured, name, source) == (
        "theirs",
        30,
        None,
        "good",
        "Published: A paper",
    )
    assert (ours.measured, difference.measured) == (measured, pytest.approx(measured - 30))


def test_the_system_beside_an_outside_figure_is_chosen_on_dev(tmp_path):
    study = Study(tmp_path, "fr", "fr", "speech-cascade", lines=20)
    for name, errors in {"lucky": (0.5, 0.1), "steady": (0.3, 0.3)}.items():
        for split, error in zip(("dev", "test"), errors, strict=True):
            study.add(name, error, (split,), **FAST)
    published = [{"system": "theirs", "metric": "wer", "value": 30.0, "source": "A paper"}]
    assert tables(section(study, published=published))["outside"].rows[0][4] == "steady"


def test_a_cascade_is_as_slow_as_its_two_parts(tmp_path):
    study = Study(tmp_path, "mdw", "fr", "speech-cascade", lines=5)
    study.add("asr", 0, (), kind="conformer-recognizer", decoding={"lines": 10, "seconds": 20})
    study.add("transcripts", 0, (), kind="transcripts")
    study.add("mt", 0, ())
    for first in ("asr", "gold", "transcripts"):
        chain = {"recognizer": first, "translator": "mt", "decoding": {"lines": 10, "seconds": 5}}
        study.add(f"{first}+mt", 0, (), kind="cascade", **chain)
    costs = {name: figures for name, _, *figures in numbers(tables(section(study))["costs"])}
    assert (costs["asr+mt"], costs["gold+mt"]) == ([5_200_000, 20, 0.4], [2_600_000, 10, 2])
    assert "transcripts+mt" not in costs  # nobody knows what they took


def test_each_system_is_called_what_it_is(tmp_path):
    study, voice = recognizers(tmp_path, asr=0.1, whisper=0.2), {"id": "rhasspy/piper-voices"}
    study.systems["asr"]["hub_models"], study.systems["whisper"]["hub_models"] = [voice], [voice, {"id": "a/whisper"}]
    study.add("lm", 0, (), kind="character-lm", takes="speech", runs=[training("lm", 0.1)])
    study.add("taken", 0, (), runs=[{"seed": None}], started_from="exported")
    found = section(study)
    assert [each.partition(" was trained elsewhere")[0] for each in found.warnings] == ["a/whisper (`whisper`)"]
    assert [chart.title for chart in charts(found.run)] == ["French recognizers", "French language model"]
    assert cards(found.run)[-1].facts == [
        "It starts from exported.",
        "It takes a model that was trained before this run.",
    ]
    assert "WER is the word error rate." in found.answer[0]
    assert "WER is the word error rate." in terminal.run_summary(found.run.results)


def test_scores_by_speaker(tmp_path):
    write(tmp_path / "speakers", ["Ana", "Bo", "Ana", ""])
    found = written(tmp_path, ["a b"] * 4, {"one": ["a x", "a b", "a b", "x y"]}, speakers="speakers")
    assert numbers(tables(found)["speaker-1"]) == [["Ana", 2, 25], ["Bo", 1, 0], ["(not named)", 1, 100]]
    write(tmp_path / "crowd/speakers", ["Ana", *map(str, range(39)), "Ana"])
    found = written(tmp_path / "crowd", ["a b"] * 41, {"one": ["a x"] * 41}, speakers="speakers")
    assert numbers(tables(found)["speaker-1"])[::30] == [["Ana", 2, 50], ["(10 others)", 10, 50]]


def test_chrf_never_stands_without_bleu_and_some_output(tmp_path):
    study = Study(tmp_path, "es", "aym", lines=8)
    study.add("base", 0.5, ("test",))
    study.add("tuned", 0.1, ("test",), parent="base")
    published = [{"system": "theirs", "metric": "chrf", "value": 30.0, "source": "A paper"}]
    found, (base, tuned) = section(study, choose_by="chrf", published=published), study.rows[::2]
    assert f"(BLEU {tuned['value']:.2f})" in found.answer[1] and "length-bleu-1" in tables(found)
    assert tables(found)["outside"].rows[0][5].bleu == tuned["value"]
    gains = [cell.bleu for cell in tables(found)["gains"].rows[0][2:5]]
    assert gains == pytest.approx([tuned["value"], base["value"], tuned["value"] - base["value"]])
    output = (tmp_path / tuned["hypotheses"]).read_text().splitlines()
    assert [row[2] for row in found.samples.rows[::2]] == output[2::2]
    for shown in (terminal.brief(found), terminal.run_summary(found.run.results)):
        assert f"tuned: {output[2][:60]}" in "\n".join(shown)


def test_the_tables_grow_in_proportion_to_the_systems(tmp_path):
    def cells(count):
        found = section(many_systems(tmp_path / str(count), count, 6, ("wer",)))
        return sum(len(row) for table in found.tables() for row in table.rows)

    assert cells(36) < 3.2 * cells(12)
