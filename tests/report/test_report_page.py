"""What a reader gets from `report` for studies in other languages than the thesis': in a terminal and in a browser."""

import csv
import io
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from helpers import ROOT, cli, write
from pages import broken_words, cut_off, letters_run_leftwards, open_part, opened, smallest_label
from papers import typeset
from playwright.sync_api import expect

from orchestrator import read_results
from orchestrator.report.analysis.measurements import MeasuredRun, p_value
from testbed.made_up_studies import Study, speech_study, whole_study

pytestmark = pytest.mark.whole

COMMAND = "python -m orchestrator run 'my study.yaml' --set 'systems.a.note=<b> & \"c\"' --name hebrew"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies")
    study = whole_study(folder / "hebrew", "es", "he", lines=60)
    study.write(command=COMMAND, warnings=["t5 test: 12% of the lines loop."], left_out={"adapted": "no clinic data"})
    japanese = Study(folder / "japanese", "fr", "ja", lines=30)
    japanese.add("small", 0.3, seeds=(1, 2))
    japanese.write()
    speech_study(folder / "talks", "mdw", "fr", lines=30).write()
    shown = cli("report", "--workdir", folder).stdout
    return SimpleNamespace(folder=folder, study=study, shown=shown, page=folder / "report/index.html")


def test_the_terminal_gets_each_main_table_and_the_path(built):
    runs = built.shown.split("\n== ")
    assert len(runs) == 3 and all(len(run.splitlines()) <= 40 for run in runs)
    assert re.search(rf"augmented +{built.study.value('augmented', 'bleu'):.2f}\*", runs[0])
    assert "! t5 test: 12% of the lines loop." in runs[0] and "Length ratio" in runs[0]
    assert f"Page: {built.page}" in built.shown and "All scores" not in built.shown


def test_all_prints_everything_and_nothing_of_the_thesis(built):
    shown = cli("report", "--all", "--workdir", built.folder).stdout
    for title in (
        "All scores",
        "The sweep of grid",
        "What each system costs",
        "Where the cascade loses",
        "Mboshi from",
    ):
        assert title in shown
    for text in (shown, *((built.folder / "report" / name).read_text() for name in ("report.md", "report.tex"))):
        assert not re.search("thesis|published|German", text)
    assert not re.search("[Tt]he thesis|Published figures", built.page.read_text())


def test_files_of_the_user_survive(tmp_path):
    shutil.copytree(ROOT / "tests/stored/format-1/results", tmp_path / "old")
    notes, page = (
        write(tmp_path / "report/tables/old/notes.txt", "mine"),
        write(tmp_path / "report/index.html", "my page"),
    )
    assert "index.html.bak" in cli("report", "old", "--workdir", tmp_path).stderr
    edited = write(tmp_path / "report/tables/old/old-main.tex", "my edit")
    cli("report", "old", "--workdir", tmp_path)
    kept = {path.name: path.read_text() for path in tmp_path.rglob("*.bak*")}
    assert kept == {"index.html.bak": "my page", "old-main.tex.bak": "my edit"} and notes.read_text() == "mine"
    assert "tabular" in edited.read_text() and "Table 5" in page.read_text()


def test_a_file_of_the_last_release_gives_a_whole_page(tmp_path):
    shutil.copytree(ROOT / "tests/stored/format-1/results", tmp_path / "old")
    cli("report", "--workdir", tmp_path)
    with opened(tmp_path / "report/index.html") as page:
        expect(page.locator(".answer").first).to_contain_text("ru/transformer scores NED 83.33")
        expect(open_part(page, "old", "compare").locator(".confusions li").first).to_contain_text("→")
        expect(open_part(page, "old", "outputs").locator(".lines li")).to_have_count(6)
        expect(open_part(page, "old", "study").locator("polyline")).to_have_count(1)
        expect(open_part(page, "old", "thesis").locator("[data-table=table-4]")).to_contain_text("[4.92]")
        expect(open_part(page, "old", "settings")).to_contain_text("OpenNMT-py 3.5.1")


def test_the_latex_of_a_study_compiles(built):
    if not shutil.which("xelatex"):
        pytest.skip("needs xelatex")
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "-no-pdf", "report.tex"]
    done = subprocess.run(command, cwd=built.folder / "report", capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]


def test_the_tables_of_a_study_fit_a_default_page(built, tmp_path):
    text = typeset(sorted(built.folder.glob("report/tables/*/*.tex")), tmp_path)
    assert "Main scores. Run hebrew (demo profile), Spanish into Hebrew." in text
    assert built.study.rows[0]["signature"] in "".join(text.split())


class TestInABrowser:
    @pytest.fixture(scope="class")
    @staticmethod
    def browser_page(built):
        with opened(built.page, permissions=["clipboard-read", "clipboard-write"]) as page:
            yield page

    @pytest.fixture
    def page(self, browser_page, built):
        browser_page.set_viewport_size({"width": 1280, "height": 900})
        browser_page.emulate_media(color_scheme="light")
        browser_page.goto(built.page.as_uri())
        return browser_page

    def test_the_first_screen_has_the_answer(self, page, built):
        run = page.locator("[data-section=hebrew]")
        best, second = sorted(built.study.value(name, "bleu") for name in ("augmented", "grid", "together"))[:0:-1]
        answer = run.locator(".answer")
        expect(answer).to_contain_text("compares 6 systems at translating Spanish into Hebrew")
        expect(answer).to_contain_text(f"augmented is best, with BLEU {best:.2f}")
        expect(answer).to_contain_text(f"by {best - second:.2f}, which is significant")
        expect(run.locator(".warnings")).to_contain_text("cannot know whether it saw the test set")
        expect(run.locator(".warnings")).to_contain_text("Left out: adapted (no clinic data)")
        expect(run.locator("table:visible")).to_have_count(2)
        expect(run.locator("[data-table=main] table")).to_be_in_viewport(ratio=0.99)

    def test_settings_are_those_of_the_training(self, page):
        card = open_part(page, "hebrew", "settings").locator("[data-system=grid]")
        card.get_by_text("Settings and data").click()
        expect(card.locator("pre").first).to_contain_text("steps: 1000")
        expect(card.locator("pre").first).not_to_contain_text("4000")
        expect(card).to_contain_text("steps 1000 (the recipe has 4000)")
        card.get_by_label("Copy the settings of grid").click()
        expect(page.locator("#said")).to_have_text("Copied")
        assert "steps: 1000" in page.evaluate("navigator.clipboard.readText()")
        card.get_by_label("Copy the command of grid").click()
        expect(card.get_by_label("Copy the command of grid")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == f"{COMMAND} --only grid"

    def test_a_cascade_has_a_card_and_shows_what_was_heard(self, page, built):
        card = open_part(page, "talks", "settings").locator('[data-system="asr+transformer"]')
        expect(card).to_contain_text("transformer translates what asr heard.")
        expect(card.locator("pre").first).to_contain_text("type: conformer-recognizer")
        line = open_part(page, "talks", "outputs").locator("li").first
        expect(line.locator("dt")).to_contain_text(["Source", "Heard by asr", "Heard by tuned", "Reference"])
        row = next(
            row for row in read_results(built.folder / "talks").rows if (row.system, row.split) == ("asr", "test")
        )
        expect(line.locator("dd").nth(1)).to_have_text(row.hypotheses.read_text().splitlines()[0])

    def test_the_command_is_ready_to_copy(self, page):
        page.get_by_label("Copy the command of hebrew").click()
        expect(page.locator("#said")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == COMMAND

    def test_every_table_has_its_latex_and_csv(self, page, built):
        for suffix in ("tex", "csv"):
            assert page.locator(f"[data-table] [data-format={suffix}]").count() == page.locator("table").count()
            export = page.locator(f"[data-section=hebrew] [data-table=main] [data-format={suffix}]")
            export.locator("summary").click()
            with page.expect_download() as download:
                export.get_by_text("Save").click()
            text = download.value.path().read_text()
            assert download.value.suggested_filename == f"hebrew-main.{suffix}"
            assert text == (built.folder / f"report/tables/hebrew/hebrew-main.{suffix}").read_text()
        first = next(csv.DictReader(io.StringIO(text)))
        assert float(first["BLEU"]) == pytest.approx(built.study.value(first["System"], "bleu"), abs=1e-4)
        assert first["Caption"] == "Main scores. Run hebrew (demo profile), Spanish into Hebrew."
        assert all(
            each in first["Notes"] for each in ("test (60 lines)", built.study.rows[0]["signature"], "p is from")
        )

    def test_nothing_is_cut_off_on_a_phone(self, page):
        page.set_viewport_size({"width": 360, "height": 740})
        assert cut_off(page) == broken_words(page) == [] and smallest_label(page) >= 11

    @pytest.mark.parametrize("scheme", ["light", "dark"])
    def test_all_text_stands_out_in_both_schemes(self, page, scheme):
        page.emulate_media(color_scheme=scheme)
        cut_off(page)
        pairs = page.evaluate(TEXT_AND_GROUND)
        assert len(pairs) > 5 and min(contrast(*pair) for pair in pairs) >= 4.5
        ground = page.locator("section").first.evaluate("each => getComputedStyle(each).backgroundColor")
        assert (luminance(ground) < 0.1) == (scheme == "dark")

    def test_a_study_is_shown_as_one(self, page, built):
        study = open_part(page, "hebrew", "study")
        sweep, chosen = study.locator("[data-plot=choice-1]"), built.study.systems["grid"]["choice"]["chosen"]
        expect(sweep.locator("circle")).to_have_count(4)
        expect(sweep.locator(".marked")).to_contain_text(f"{built.study.value(chosen, 'bleu', 'dev'):.2f}")
        places = [each.bounding_box()["x"] for each in sweep.locator("circle").all()]
        assert sweep.locator(".marked circle").bounding_box()["x"] == max(places)
        gain = built.study.value("augmented", "bleu") - built.study.value("grid", "bleu")
        expect(study.locator(".dot-row", has_text="augmented over grid")).to_contain_text(f"{gain:+.2f}")
        expect(study.locator("[data-table=costs] tbody tr").first).to_have_text(
            re.compile(r"2,600,000\s*10\.0\s*40\.0")
        )
        assert [each.locator("polyline").count() for each in study.locator(".curves").all()] == [3, 1, 4]

    def test_two_systems_are_compared_with_the_keyboard_alone(self, page, built):
        def tab_to(selector):
            for _ in range(40):
                page.keyboard.press("Tab")
                if page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
                    return
            pytest.fail(f"Tab never reaches {selector}")

        tab_to("[data-format=tex] > summary")
        page.keyboard.press("Enter")
        tab_to("[data-copy]")
        page.keyboard.press("Enter")
        expect(page.locator("#said")).to_have_text("Copied")
        assert r"\toprule" in page.evaluate("navigator.clipboard.readText()")
        tab_to("[data-part=compare] > summary")
        page.keyboard.press("Enter")
        compare = page.locator("[data-section=hebrew] [data-part=compare]")
        expect(compare.locator(".verdict")).to_contain_text("augmented has BLEU")
        tab_to("[name=other]")
        page.keyboard.press("Home")
        run = MeasuredRun(read_results(built.folder / "hebrew"))
        p = p_value(run.get("augmented", "bleu"), run.get("transformer", "bleu"))
        expect(compare.locator(".verdict")).to_contain_text(f"(p = {p:.3f})")
        lead = built.study.value("augmented", "bleu") - built.study.value("transformer", "bleu")
        expect(compare.locator(".verdict")).to_contain_text(f"for transformer. It is {lead:.2f} better")
        expect(compare.locator("figcaption")).to_contain_text(["BLEU by length", "Word accuracy by training frequency"])
        scores = [int(text) for text in compare.locator(".lines").first.locator("dt b").all_inner_texts()]
        leads = [one - other for one, other in zip(scores[::2], scores[1::2], strict=True)]
        assert len(leads) == 5 and leads == sorted(leads, reverse=True) and leads[-1] > 0
        tab_to("[data-part=outputs] > summary")
        page.keyboard.press("Space")
        lines = page.locator("[data-section=hebrew] [data-part=outputs] li")
        expect(lines).to_have_count(50)
        tab_to("[name=more]")
        page.keyboard.press("Enter")
        expect(lines).to_have_count(60)

    def test_hebrew_and_japanese_read_correctly(self, page):
        texts = open_part(page, "hebrew", "outputs").locator("dd")
        assert not letters_run_leftwards(texts.nth(0)) and letters_run_leftwards(texts.nth(1))
        expect(texts.nth(2)).to_have_css("direction", "rtl")
        japanese = open_part(page, "japanese", "outputs")
        expect(japanese.locator("dd").nth(1)).to_have_attribute("lang", "ja")
        marks = japanese.locator("mark").all_inner_texts()
        assert 1 in map(len, marks)  # single characters are marked, not whole lines


TEXT_AND_GROUND = """() => {
    const ground = each => {
        const colour = getComputedStyle(each).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? ground(each.parentElement) : colour;
    };
    const written = [...document.body.querySelectorAll("*")].filter(
        each => each.checkVisibility() && [...each.childNodes].some(node => node.nodeType === 3 && node.data.trim()));
    const ink = each => getComputedStyle(each)[each instanceof SVGElement ? "fill" : "color"];
    return [...new Set(written.map(each => `${ink(each)}|${ground(each)}`))].map(pair => pair.split("|"));
}"""


def luminance(colour):
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)[:3]]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    """As WCAG defines it. 4.5 is its least for text."""
    low, high = sorted(map(luminance, (one, other)))
    return (high + 0.05) / (low + 0.05)
