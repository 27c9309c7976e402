"""From data values to the corpora that steps leave, in any direction."""

import contextlib
import gzip
import json
import tarfile
from types import SimpleNamespace

import pytest
import soundfile
from annotated_files import elan
from helpers import invented_names, lines, write

from orchestrator import OrchestratorError
from orchestrator.corpora.catalog import Catalog
from orchestrator.corpora.corpus import further_references, pairs_in, utterances_in
from orchestrator.corpora.fingerprints import Fingerprints
from orchestrator.engine.step import with_inputs
from orchestrator.specs.recipe import DataValue
from orchestrator.text.direction import Direction
from testbed.tone_language import tones

EN_DE = Direction("en", "de")
ES_AYM, AYM_ES = Direction("es", "aym"), Direction("aym", "es")


def value(text):
    return DataValue("data.train", str(text), None)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    return Catalog(Fingerprints(folder / "fingerprints.json"), folder)


@pytest.fixture
def done(tmp_path):
    """Runs a step and its inputs in this process, and gives its folder."""

    def run(target):
        for step in with_inputs([target]):
            folder = tmp_path / "steps" / step.key
            if not folder.exists():
                folder.mkdir(parents=True)
                for name, source in step.inputs.items():
                    (folder / name).symlink_to(folder.parent / source.key)
                given = {"label": step.label, "settings": step.stored_settings, "context": step.context}
                given |= {"folder": SimpleNamespace(path=folder), "threads": 1, "report": lambda *_: None}
                with contextlib.chdir(folder):
                    step.action(SimpleNamespace(**given, inputs=list(step.inputs), result_of=lambda _: {}))
        return folder

    return run


@pytest.fixture
def pairs(done):
    return lambda step: [pair[:2] for pair in pairs_in(done(step))]


def flipped(found):
    return [(target, source) for source, target in found]


def two_files(prefix, count):
    for code in ES_AYM:
        write(prefix.with_name(f"{prefix.name}.{code}"), [f"{code} {prefix.name} {n}" for n in range(count)])
    return prefix


def test_the_default_direction_is_no_setting(catalog, tmp_path):
    table = value(write(tmp_path / "ru.tsv", ["Иван\tIvan"]))
    for values, kind, language, direction in [
        ([value("multi30k")], "parallel", None, Direction("en", "de")),
        ([value("demo-phrasebook")], "parallel", None, Direction("en", "de")),
        ([table], "names", "ru", Direction("ru", "en")),
    ]:
        step = catalog.read(values, kind, "train", direction, language)
        assert "direction" not in step.settings
        assert step.key != catalog.read(values, kind, "train", direction.reversed(), language).key


def test_both_directions_hold_out_the_same_pairs(catalog, tmp_path, pairs):
    prefix = two_files(tmp_path / "all", 40)
    write(tmp_path / "all.es", ["", *lines(tmp_path / "all.es")[1:]])
    forward, backward = (
        catalog.splits("parallel", [value(prefix)], None, None, 3, direction=each) for each in (ES_AYM, AYM_ES)
    )
    assert [len(pairs(step)) for step in (forward.train, forward.dev, forward.tests["test"])] == [33, 3, 3]
    assert all(source.startswith("es") for source, _ in pairs(forward.train))
    for name, step in ({"dev": forward.dev} | forward.tests).items():
        assert pairs(({"dev": backward.dev} | backward.tests)[name]) == flipped(pairs(step))
    train, dev = catalog.held_out(forward.train, "parallel", 1)
    assert len(pairs(dev)) == 3 and sorted(pairs(train) + pairs(dev)) == sorted(pairs(forward.train))


def test_a_folder_has_its_own_parts(catalog, tmp_path, pairs):
    for name, count in [("train", 3), ("val", 2), ("test_2016", 1)]:
        two_files(tmp_path / "corpus" / name, count)
    splits = catalog.splits("parallel", [value(tmp_path / "corpus")], None, None, 1, direction=AYM_ES)
    assert [pairs(step)[-1] for step in (splits.train, splits.dev, splits.tests["test"])] == [
        ("aym train 2", "es train 2"),
        ("aym val 1", "es val 1"),
        ("aym test_2016 0", "es test_2016 0"),
    ]


@pytest.mark.parametrize("name", ["train", "train.es", "."])
def test_the_codes_that_were_found_are_listed(catalog, tmp_path, name):
    two_files(tmp_path / "train", 2)
    with pytest.raises(OrchestratorError, match="languages found are aym, es: set source and target"):
        catalog.read([value(tmp_path / name)], "parallel", "train", EN_DE)
    assert catalog.exists(value(tmp_path / name), "parallel", ES_AYM)
    assert not catalog.exists(value(tmp_path / name), "parallel", EN_DE)


@pytest.mark.parametrize("header", [[], ["source\ttarget"], ["es\taym"]])
def test_a_backward_system_gets_a_table_turned_around(catalog, tmp_path, pairs, header, monkeypatch):
    monkeypatch.setattr(catalog, "recipe_directions", {ES_AYM})
    table = [value(write(tmp_path / "a.tsv", [*header, "agua\tuma"]))]
    assert pairs(catalog.read(table, "parallel", "train", direction=ES_AYM)) == [("agua", "uma")]
    assert pairs(catalog.read(table, "parallel", "train", direction=AYM_ES)) == [("uma", "agua")]


@pytest.mark.parametrize(
    ("part", "files", "in_reverse"),
    [
        ("train.tsv", {"train.tsv": "agua\tuma"}, ("agua", "uma")),
        (".", {"train.tsv": "agua\tuma"}, ("agua", "uma")),
        ("train", {"train.es": "agua", "train.aym": "uma"}, ("uma", "agua")),
    ],
)
def test_a_registered_table_is_turned_around_too(tmp_path, pairs, monkeypatch, part, files, in_reverse):
    for name, line in files.items():
        write(tmp_path / "own" / name, [line])
    entry = {"kind": "parallel", "licence": "none", "citation": "none", "parts": {"all": part}}
    entry["files"] = [{"urls": [f"http://127.0.0.1:1/{name}"]} for name in files]
    monkeypatch.setenv("ORCHESTRATOR_CORPORA", str(write(tmp_path / "corpora.yaml", json.dumps({"own": entry}))))
    catalog = Catalog(Fingerprints(tmp_path / "fingerprints.json"), tmp_path)
    catalog.recipe_directions = {ES_AYM}
    forward, backward = (catalog.read([value("own")], "parallel", "train", each) for each in (ES_AYM, AYM_ES))
    assert (pairs(forward), pairs(backward)) == ([("agua", "uma")], [("uma", "agua")])
    # A recipe of the other direction takes a table's first column as its source, so it shares only two files' step.
    catalog.recipe_directions = {AYM_ES}
    other = catalog.read([value("own")], "parallel", "train", AYM_ES)
    assert pairs(other) == [in_reverse]
    assert (other.key == backward.key) == (len(files) == 2)


def test_further_references(catalog, tmp_path, done):
    prefix = two_files(tmp_path / "test", 2)
    write(tmp_path / "test.ref10.aym", ["ten 0", "ten 1"])
    write(tmp_path / "test.ref2.aym", ["two 0", ""])
    table = write(tmp_path / "more.tsv", ["ref1.aym\tes\taym", "other\tagua\tuma"])

    def references(paths, part="test", direction=ES_AYM):
        (step,) = catalog.test_sets("parallel", {"": list(map(value, paths))}, direction, part).values()
        return list(map(lines, further_references(done(step))))

    assert references([prefix]) == [["two 0", "aym test 1"], ["ten 0", "ten 1"]]
    assert references([table]) == [["other"]]
    assert references([table, prefix]) == [["other", "two 0", "aym test 1"], ["uma", "ten 0", "ten 1"]]
    assert references([prefix], "train") == references([prefix, table], direction=AYM_ES) == []
    write(tmp_path / "test.ref2.aym", ["two 0"])
    with pytest.raises(OrchestratorError, match=r"test.es has 2 lines and .*ref2.aym has 1"):
        references([prefix])


def test_a_side_without_text_is_refused(catalog, tmp_path, done):
    table = value(write(tmp_path / "a.tsv", ["es\taym", "agua\t"]))
    with pytest.raises(OrchestratorError, match="holds no text for 'aym'"):
        done(catalog.read([table], "parallel", "test", direction=ES_AYM))


def test_a_registered_corpus_fetches_only_the_languages_read(tmp_path, pairs):
    catalog = Catalog(Fingerprints(tmp_path / "fingerprints.json"), tmp_path)
    for name in ("train", "val", "test_2016_flickr"):
        for code in ("en", "fr"):
            write(tmp_path / "multi30k" / f"{name}.{code}.gz", gzip.compress(f"{name} {code}\n".encode()))
    step = catalog.read([value("multi30k")], "parallel", "dev", direction=Direction("fr", "en"))
    assert pairs(step) == [("val fr", "val en")]
    assert {file.names()[0].split(".")[1] for file in catalog.to_fetch("multi30k").files} == {"en", "fr"}


@pytest.mark.parametrize(
    ("name", "kind", "direction", "message"),
    [
        ("wmt14", "parallel", ES_AYM, "has no 'es'. Its languages are en, de"),
        ("demo-phrasebook", "parallel", Direction("en", "fr"), "has no 'fr'"),
        ("demo-speech", "speech", Direction("de", "en"), "is speech in 'en', and 'de' is needed"),
        ("aymara-wikipedia", "text", ES_AYM, "is text in 'aym'"),
    ],
)
def test_a_registered_corpus_that_lacks_a_language(catalog, name, kind, direction, message):
    assert not catalog.exists(value(name), kind, direction)
    with pytest.raises(OrchestratorError, match=message):
        catalog.read([value(name)], kind, "train", direction=direction)


def test_the_demo_text_in_reverse(catalog, pairs):
    phrasebook = [value("demo-phrasebook")]
    backward = catalog.read(phrasebook, "parallel", "dev", direction=Direction("de", "en"))
    assert pairs(backward) == flipped(pairs(catalog.read(phrasebook, "parallel", "dev", EN_DE)))


def test_the_languages_of_registered_names(catalog):
    assert catalog.languages(value("merhav-ash"), "en") == ["ru", "ar", "he", "ko"]
    assert catalog.languages(value("merhav-ash"), "en", wanted=["ja"]) == ["ja"]
    assert catalog.languages(value("merhav-ash"), "he") == ["en"]
    assert catalog.languages(value("irvine"), "ru")[:2] == ["en", "fa"]
    with pytest.raises(OrchestratorError, match="no names in 'fr'"):
        catalog.languages(value("demo-places"), "fr")


def test_cleaned_names_split_alike_in_both_directions(catalog, tmp_path, pairs):
    write(tmp_path / "names/ru.tsv", map("\t".join, invented_names(100)))
    names = value(tmp_path / "names")
    assert catalog.languages(names, "ru") == ["en"]
    forward = catalog.splits_by_person(names, 1, Direction("ru", "en"), "ru")
    for language in ("ru", "en"):
        backward = catalog.splits_by_person(names, 1, Direction("en", "ru"), language)
        assert pairs(backward.tests["test"]) == flipped(pairs(forward.tests["test"])) != []


def test_cleaning_keeps_a_corpus_own_dev_and_test_whole(catalog, tmp_path, pairs):
    train = [(english, " ".join(name)) for name, english in invented_names(30)]
    write(tmp_path / "wd_katakana_64", [f"{english}\t{name}\t1" for english, name in [*train, ("black", "ノ ワ")]])
    write(tmp_path / "wd_katakana_16", ["anna\tア ン ナ\t1"] * 2)
    write(tmp_path / "wd_katakana_20", ["black\tノ ワ\t1"])
    assert catalog.languages(value(tmp_path), "en") == ["ja"]
    splits = catalog.splits_by_person(value(tmp_path), 1, Direction("en", "ja"), "ja")
    assert pairs(splits.train) == flipped(invented_names(30))
    assert (pairs(splits.dev), pairs(splits.tests["test"])) == ([("anna", "アンナ")] * 2, [("black", "ノワ")])


def test_text_in_one_language_from_json_lines(catalog, tmp_path, pairs):
    text = [value(write(tmp_path / "mono.jsonl", ['{"es": "agua", "aym": "uma"}']))]
    assert pairs(catalog.read(text, "text", "train", direction=AYM_ES)) == [("uma", "")]
    assert pairs(catalog.read(text, "text", "train", direction=ES_AYM)) == [("agua", "")]


def test_one_file_is_not_both_sides(catalog, tmp_path):
    with pytest.raises(OrchestratorError, match="would be both sides"):
        catalog.read([value(two_files(tmp_path / "a", 1))], "parallel", "train", direction=Direction("es", "es"))


def test_multi30ks_captions_are_its_five_files(tmp_path, pairs):
    for number in range(1, 6):
        write(tmp_path / f"train.lc.norm.tok.{number}.de", [f"satz {number} ."])
    catalog = Catalog(Fingerprints(tmp_path / "fingerprints.json"), tmp_path)
    step = catalog.read([value("multi30k-captions")], "text", "train", direction=Direction("de", "en"))
    assert [line for line, _ in pairs(step)] == [f"satz {number} ." for number in range(1, 6)]


def annotated_talks(folder, speakers):
    """One recording for each speaker, with ten utterances that name them."""
    folder.mkdir()
    for who in speakers:
        soundfile.write(folder / f"{who}.wav", tones("a" * 20), 16000)
        said = [(index / 5, index / 5 + 0.2, f"Ma˥ {who}{index}!") for index in range(10)]
        meant = {"TIER_ID": "two", "PARENT_REF": "one", "texts": [(index, f"eau {who}{index}") for index in range(10)]}
        write(folder / f"{who}.eaf", elan([{"TIER_ID": "one", "PARTICIPANT": who, "texts": said}, meant]))
    return value(folder)


def test_annotated_recordings_are_split_by_speaker_and_serve_as_text(tmp_path, done, pairs):
    catalog, direction = Catalog(Fingerprints(tmp_path / "known.json"), tmp_path), Direction("mdw", "fr")
    catalog.tiers, catalog.recipe_directions = {"mdw": "o*", "fr": "two"}, {direction}
    data = annotated_talks(tmp_path / "talks", "abcdef")
    splits = catalog.splits("speech", [data], None, None, 1, direction)
    parts = [list(utterances_in(done(step))) for step in (splits.train, splits.dev, splits.tests["test"])]
    heard = [{pair.speaker for pair, _ in part} for part in parts]
    assert list(map(len, heard)) == [4, 1, 1] and set.union(*heard) == set("abcdef")
    assert all(pair.source[4] == pair.speaker == clip.speaker and clip.seconds == 0.2 for pair, clip in parts[0])
    assert pairs(catalog.read([data], "parallel", "train", direction.reversed()))[0] == ("eau a0", "Ma˥ a0!")


def test_the_tiers_of_a_registered_corpus_are_those_that_the_recipe_names(tmp_path, done, pairs, monkeypatch):
    with tarfile.open(tmp_path / "talks.tgz", "w:gz") as archive:
        archive.add(annotated_talks(tmp_path / "talks-at-home", "a").path, "talks")
    entry = {"licence": "none", "citation": "none", "parts": {"all": "talks"}, "unpack": ["talks/*"]}
    entry["files"] = [{"urls": ["http://127.0.0.1:1/talks.tgz"]}]
    own = {kind: entry | {"kind": kind} for kind in ("parallel", "speech")}
    monkeypatch.setenv("ORCHESTRATOR_CORPORA", str(write(tmp_path / "corpora.yaml", json.dumps(own))))
    catalog, direction = Catalog(Fingerprints(tmp_path / "known.json"), tmp_path), Direction("mdw", "fr")
    without_tiers = catalog.read([value("multi30k")], "parallel", "train", EN_DE)
    catalog.tiers = {"mdw": "o*", "fr": "two"}
    for kind in own:
        assert pairs(catalog.read([value(kind)], kind, "train", direction))[0] == ("Ma˥ a0!", "eau a0")
    catalog.tiers = {"mdw": "two", "fr": "one"}
    assert pairs(catalog.read([value("parallel")], "parallel", "train", direction))[0] == ("eau a0", "Ma˥ a0!")
    assert catalog.read([value("multi30k")], "parallel", "train", EN_DE).key == without_tiers.key


def test_a_list_of_speakers_is_read_again_without_parting_a_training_from_its_data(catalog, tmp_path):
    write(tmp_path / "wav.scp", ["u text"])
    write(tmp_path / "text", ["u a"])
    before = catalog.read([value(tmp_path)], "speech", "train", EN_DE)
    write(tmp_path / "utt2spk", ["u Ann"])
    after = catalog.read([value(tmp_path)], "speech", "train", EN_DE)
    assert before.lineage == after.lineage and before.key != after.key
