"""The report, on runs whose output is made up and whose scoring is real."""

import csv
import json
import shutil
import subprocess

import pytest
from helpers import cli, read, write
from pages import broken_words, cut_off, letters_run_leftwards, open_part, opened, smallest_label
from papers import typeset
from playwright.sync_api import expect

from orchestrator import read_results
from orchestrator.experiments.runner import Run, RunOptions
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.specs.recipe import load_recipe
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.text.languages import language_name
from orchestrator.thesis import name_tables
from testbed import made_up_runs

pytestmark = pytest.mark.whole

HOSTILE = r"=1+1 <script>alert(1)</script> & 50% \end{x} | $_#^~ [a](b) *"
NAMES = {
    "he": "דוד לוי",
    "ar": "محمد علي",
    "fa": "علی\u200cرضا پور",
    "ko": "김민준",
    "ka": "გიორგი",
    "ru": f"{HOSTILE} {'Иван' * 12}",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for language, name in NAMES.items():
        write(folder / f"names/{language}.tsv", [f"{name}\tDavid Levinson {number}" for number in range(600)])
    for name, profile, only in [("full_1", "thesis", []), ("part", "demo", ["he/lstm", "he/transformer"])]:
        options = RunOptions("translit", profile, [f"data.names={folder / 'names'}"], only, name, folder / "work")
        made_up_runs.finish(Run(options))
        Run(options).execute()
    copied = shutil.copytree(folder / "work/results", folder / "copied off a cluster")
    shutil.rmtree(folder / "work")
    write(
        copied / "terminal.txt",
        cli("report", "--all", "--workdir", copied, env={"ORCHESTRATOR_TOOLKIT_PYTHON": "/missing"}).stdout,
    )
    return copied


def table(work, path):
    with (work / f"report/tables/{path.partition('/')[0]}/{path.replace('/', '-')}.csv").open(
        encoding="utf-8-sig", newline=""
    ) as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def test_one_profile_alone(work, tmp_path):
    shown = cli("report", "--profile", "demo", "--workdir", shutil.copytree(work, tmp_path / "copy")).stdout
    assert "== part (demo profile)" in shown and "full_1" not in shown


def test_every_thesis_table_is_there_with_what_fills_it(work):
    shown = (work / "terminal.txt").read_text()
    assert all(f"Table {number}:" in shown for number in (1, 2, 3, 4, 5, 6, 8, 9, 11, 12))
    assert "other data (data.names)" in shown and "the demo profile" in shown and "Δ+" not in shown
    assert "To finish this run: python -m orchestrator run translit --profile demo --set data.names=…/names" in shown
    assert "python -m orchestrator run speech-cascade --profile thesis" in shown
    assert (work / "report/tables/full_1/full_1-figure-14.pdf").exists()
    drawn = (work / "report/tables/part/part-figure-14.svg").read_text()
    assert "not comparable with the published ones: the demo profile." in drawn


def test_nothing_to_share_names_a_local_folder(work, tmp_path):
    stored = shutil.copytree(work / "part", tmp_path / "part") / "results.json"
    assert str(work.parent) not in stored.read_text()
    earlier = {"command": "run /home/jo/a.yaml", "warnings": ["/mnt/jo smith/b.tsv is short."]}
    write(stored, json.dumps(read(stored) | earlier))
    shown = cli("report", "--workdir", tmp_path).stdout
    shared = b"".join(path.read_bytes() for path in (tmp_path / "report").rglob("*.*")).decode(errors="ignore")
    assert "run ~/a.yaml" in shared and "…/b.tsv is short." in shown
    assert not any(part in shared for part in ("/home/jo", "jo smith", str(tmp_path), str(work.parent)))


def test_measured_published_and_missing_cells(work):
    rows = table(work, "part/table-3")
    hebrew = rows["Hebrew (he)"]
    assert float(hebrew["NED"]) == pytest.approx(read_results(work / "part").value("he/lstm", "ned"), abs=1e-4)
    assert float(hebrew["NED low"]) < float(hebrew["NED"]) < float(hebrew["NED high"])
    assert (hebrew["NED published"], rows["Russian (ru)"]["NED"], "NED difference" in hebrew) == ("4.79", "", False)
    assert table(work, "part/table-5")["Serbian (sr)"]["Transformer, best on test published"] == "7.63"
    assert table(work, "part/table-1")["Farsi (fa)"]["Training published"] == "73837"


def test_differences_bold_and_the_choice_on_dev(work):
    results = read_results(work / "full_1")
    for system in results.details["systems"].values():
        system["differences"] = []
    tables = {each.key: each for each in name_tables.tables(MeasuredRun(results))}
    assert tables["table-3"].rows[0][2].difference == pytest.approx(results.value("ru/lstm", "ned") - 9.93)
    models = [f"ru/transformer-{name}" for name in ["baseline", *"abcde"]]
    test, dev = ({model: results.value(model, "ned", split) for model in models} for split in ("test", "dev"))
    on_test, on_dev = tables["table-5"].rows[0][3:5]
    assert (on_test.measured, on_dev.measured) == pytest.approx((min(test.values()), test[min(dev, key=dev.get)]))
    column = sorted((row[5] for row in tables["table-4"].rows), key=lambda cell: cell.measured)
    assert (column[0].bold, column[-1].bold) == (True, False)


def test_runs_on_one_test_set_are_paired(work):
    with (work / "report/tables/compared/compared-translit.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["Run"] for row in rows} == {"full_1", "part"}
    assert sum(not row["p against the best"] for row in rows) == len({row["Set"] for row in rows})


def test_text_stays_text_in_csv_and_markdown(work):
    assert f"'{NAMES['ru']}" in (work / "report/tables/full_1/full_1-table-12.csv").read_text()
    markdown = (work / "report/report.md").read_text()
    assert r"=1+1 &lt;script&gt;alert(1)&lt;/script&gt; &amp; 50% \\end{x} \| \$\_\#^\~ \[a\](b) \*" in markdown


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_the_latex_compiles(work, engine):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"needs {engine} and pdftotext")
    done = subprocess.run(
        [engine, "-interaction=nonstopmode", "-halt-on-error", "report.tex"], cwd=work / "report", capture_output=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.run(["pdftotext", work / "report/report.pdf", "-"], capture_output=True, text=True).stdout
    assert r"<script>alert(1)</script>&50%\end{x}" in "".join(text.split())


def test_every_table_fits_a_default_page(work, tmp_path):
    text = typeset(sorted(work.glob("report/tables/*/*.tex")), tmp_path)
    assert "The LSTM’s edit distances, as in the thesis’ Table 3. Run part (demo profile)" in text
    assert "NED is the normalized edit distance" in text and "Scored on test (60 lines)." in text


def test_the_folder_has_the_recipe_and_the_commands(work):
    recipe = load_recipe(str(work / "part/resolved-recipe.yaml"))
    assert (
        system_specs(recipe, ["he"])["he/lstm"].model_dump(mode="json")
        == read_results(work / "part").record.systems["he/lstm"].spec
    )
    assert (work / "part/recompute.sh").read_text().count("\nvalue ") == len(read_results(work / "part").rows)
    assert not any(str(work.parent) in file.read_text() for file in work.glob("part/*.*"))


def test_changed_text_is_noticed(work, tmp_path):
    shutil.copytree(work / "part", tmp_path / "part")
    write(read_results(tmp_path / "part").rows[0].hypotheses, "cut\n")
    assert "no longer gives" in cli("report", "--workdir", tmp_path, fails=True).stderr
    stored = read(tmp_path / "part/results.json")
    stored["rows"][0]["hypotheses"] = "../secret"
    write(tmp_path / "part/results.json", json.dumps(stored))
    assert "leads out" in cli("report", "--workdir", tmp_path, fails=True).stderr


def test_many_languages_get_one_table_and_their_mean(work):
    results, rows = read_results(work / "full_1"), table(work, "full_1/main")
    bases = [name.removeprefix("he/") for name in results.details["systems"] if name.startswith("he/")]
    means = {base: sum(results.value(f"{code}/{base}", "ned") for code in NAMES) / len(NAMES) for base in bases}
    best, second = sorted(means, key=means.get)[:2]
    assert float(rows["Mean"][best]) == pytest.approx(means[best], abs=1e-4) and len(rows) == 1 + len(NAMES)
    shown = " ".join((work / "terminal.txt").read_text().split())
    assert "compares 8 systems at transliterating names from 6 languages into English" in shown
    assert f"`{best}` is best, with a mean NED {means[best]:.2f}" in shown
    assert f"It beats `{second}` by {means[second] - means[best]:.2f}" in shown


def test_names_in_a_browser(work):
    with opened(work / "report/index.html") as page:
        outputs = open_part(page, "full_1", "outputs")
        lines = outputs.locator(".lines li")
        for language, name in NAMES.items():
            outputs.locator("select[name=set]").select_option(label=f"{language_name(language)} into English, test")
            source = lines.first.locator("dd").first
            expect(source).to_have_text(name)
            if language != "ru":
                assert letters_run_leftwards(source) == (language in ("he", "ar", "fa"))
        outputs.get_by_label("Order").select_option(index=2)
        first_system = lines.locator("div:nth-child(3)")
        errors = [int(text) for text in first_system.locator("dt b").all_inner_texts()]
        assert errors == sorted(errors, reverse=True) and first_system.first.locator("mark").count()
        outputs.locator("select[name=set]").select_option(label="Hebrew into English, test")
        expect(outputs.get_by_label("Order").locator("option:checked")).to_have_text("Worst for he/lstm first")
        compare = open_part(page, "full_1", "compare")
        compare.locator("[name=one]").select_option("romanizer")
        compare.locator("[name=other]").select_option("lstm")
        compare.locator("[name=set]").select_option(label="Korean into English, test")
        expect(compare.locator(".verdict b")).to_have_text(["ko/romanizer", "ko/lstm"])
        outputs.get_by_text("Show more").click()
        expect(lines).to_have_count(60)
        number = lines.first.locator("dd").nth(1).inner_text().split()[-1]
        for search, found in [(f"דוד david {number}", True), (f'"david {number}"', False), ("no such name", False)]:
            outputs.get_by_label("Search").fill(search)
            assert bool(lines.count()) == found
        assert page.locator(".curves polyline").count() == 6 * 7 + 2
        assert page.locator("[data-section=full_1] .curves").count() == 6
        page.set_viewport_size({"width": 360, "height": 700})
        assert cut_off(page) == broken_words(page) == [] and smallest_label(page) >= 11
