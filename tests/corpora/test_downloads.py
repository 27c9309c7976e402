import hashlib
import os
import tarfile

import pytest
import yaml
from helpers import archive, cli, invented_names, read, write
from stand_in_toolkits import StandInToolkits

from orchestrator import OrchestratorError
from orchestrator.corpora.registered.archives import extract
from orchestrator.corpora.registered.download import fetch
from orchestrator.corpora.registered.partial_download import begins_a_web_page
from orchestrator.corpora.registered.registry import Corpus
from orchestrator.experiments.dry_run import describe
from orchestrator.experiments.runner import Run, RunOptions

pytestmark = pytest.mark.whole

GOOD = archive({"top/ru.tsv": "".join(f"{a}\t{b}\n" for a, b in invented_names(40)), "top/other": "unwanted"})
MD5 = f"md5:{hashlib.md5(GOOD).hexdigest()}"


def entry(*urls, checksum=None):
    file = {"urls": list(urls), "size": len(GOOD), "checksum": checksum}
    layout = {"unpack": ["*.tsv"], "parts": {"all": "top"}, "languages": ["ru"], "counts": {"ru": 41}}
    return {"kind": "names", "licence": "none", "citation": "none", "files": [file], **layout}


def test_a_download_tries_each_address_and_happens_once(web, tmp_path):
    write(web.folder / "a.tgz", GOOD)
    write(tmp_path / "c/.partial/left-by-a-kill", "x")
    corpus = Corpus(**entry(f"{web.url}/cut/a.tgz", f"{web.url}/a.tgz", checksum=MD5))
    web.requests.clear()
    for _ in range(2):
        fetch("c", corpus, tmp_path)
    assert web.requests == ["/cut/a.tgz", "/a.tgz"]
    assert (tmp_path / "c/a.tgz").read_bytes() == GOOD
    assert not (tmp_path / "c/.partial").exists()


@pytest.mark.parametrize(
    ("path", "checksum", "cause"),
    [
        ("gone.tgz", None, "404"),
        ("cut/b.tgz", None, "IncompleteRead"),
        ("page.tgz", None, "web page"),
        ("b.tgz", "sha256:00", "checksum is wrong"),
    ],
)
def test_a_failed_download_says_what_to_put_where(web, tmp_path, path, checksum, cause):
    write(web.folder / "b.tgz", GOOD)
    write(web.folder / "page.tgz", "<!DOCTYPE html><p>Moved")
    with pytest.raises(OrchestratorError, match=cause) as failure:
        fetch("c", Corpus(**entry(f"{web.url}/{path}", checksum=checksum)), tmp_path)
    assert str(tmp_path / "c" / os.path.basename(path)) in str(failure.value)
    assert os.listdir(tmp_path / "c") == [".lock"]


def test_a_file_placed_by_hand_is_used_and_checked(web, tmp_path):
    registry = write(tmp_path / "corpora.yaml", yaml.dump({"mine": entry(f"{web.url}/never.tgz", checksum="md5:00")}))
    data, work = tmp_path / "data", tmp_path / "work"
    command = [
        "run",
        "translit",
        "--only",
        "*/romanizer",
        "--set",
        "data.names=mine",
        "--data-dir",
        data,
        "--workdir",
        work,
    ]
    env = {"ORCHESTRATOR_CORPORA": str(registry)}
    listed = cli(*command, "--dry-run", env=env).stdout
    assert f"{web.url}/never.tgz" in listed and "Disk needed" in listed and "  done" not in listed
    assert not work.exists()
    write(data / "never.tgz", "<html>Forbidden</html>")
    assert "is a web page" in cli(*command, env=env, fails=True).stderr
    write(data / "never.tgz", GOOD)
    cli(*command, env=env)
    notes = " ".join(read(work / "results/translit-demo/results.json")["notes"])
    assert "checksum differs" in notes and "40 entries; the published count is 41" in notes
    assert [path.name for path in work.glob("steps/unpack-*/files/top/*")] == ["ru.tsv"]
    assert os.listdir(data) == ["never.tgz"] and "/never.tgz" not in web.requests
    assert "  to do" not in cli(*command, "--dry-run", env=env).stdout


@pytest.fixture
def planned(tmp_path, monkeypatch):
    """Plans a run on a corpus that is in tmp_path/data or nowhere."""
    registry = write(tmp_path / "corpora.yaml", yaml.dump({"mine": entry("http://127.0.0.1:1/a.tgz", checksum=MD5)}))
    monkeypatch.setenv("ORCHESTRATOR_CORPORA", str(registry))
    StandInToolkits(monkeypatch)
    places = {"workdir": tmp_path / "work", "data_dir": tmp_path / "data"}
    return lambda: Run(RunOptions("translit", settings=["data.names=mine"], only=["*/romanizer"], **places))


@pytest.mark.parametrize("top", ["data", "data/mine"])
def test_a_corpus_that_is_already_unpacked_is_used_and_its_edits_are_seen(planned, tmp_path, top):
    write(tmp_path / "data/another/ru.tsv", "not\tours")
    assert "To download:" in describe(planned())
    for count in (40, 60):
        write(tmp_path / top / "top/ru.tsv", ["\t".join(pair) for pair in invented_names(count)])
        assert "Nothing to download." in describe(planned())
        results, problem = planned().execute()
        assert problem is None and {row.n for row in results.rows} == {count // 10}


def test_a_run_keeps_its_steps_when_its_archive_is_unpacked_and_deleted(planned, tmp_path):
    packed = write(tmp_path / "data/a.tgz", GOOD)
    planned().execute()
    extract(packed, ["*"], tmp_path / "data")
    packed.unlink()
    assert not planned().pending


@pytest.mark.parametrize(
    "page", ["\ufeff\n<HTML>404", "<!-- x -->\n<!DOCTYPE html>", '<?xml version="1.0"?>\n<Error><Code>AccessDenied']
)
def test_a_dry_run_refuses_an_error_page(planned, tmp_path, page):
    write(tmp_path / "data/mine/a.tgz", page)
    with pytest.raises(OrchestratorError, match=r"a\.tgz is a web page"):
        planned()
    assert not begins_a_web_page(b'<?xml version="1.0"?><tmx><header/><body><seg><html>')


def test_a_dry_run_warns_when_work_and_downloads_together_do_not_fit(planned, monkeypatch):
    run = planned()
    for free, warnings in ((run.disk_needed() + len(GOOD), 0), (run.disk_needed() + 1, 1)):
        monkeypatch.setattr("orchestrator.files.free_space", lambda path, free=free: free)
        assert sum(line.startswith("Warning: The disk may fill up") for line in describe(run)) == warnings


def link(kind, target):
    info = tarfile.TarInfo("top/link")
    info.type, info.linkname = kind, target
    return info


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive({"../escaped": "x"}), "leads out"),
        (archive({"top/link": link(tarfile.SYMTYPE, "../.."), "top/link/escaped": "x"}), "leads out"),
        (archive({"top/link": link(tarfile.LNKTYPE, "../escaped")}), "leads out"),
        (archive({"zeros": bytes(40_000_000)}), "limit of 200 times"),
        (GOOD[:-20], "cut off"),
        (GOOD[:-8] + bytes(8), "cut off"),
        (b"plain text", "not a gzip file"),
    ],
    ids=range(7),
)
def test_a_bad_archive_is_refused(tmp_path, content, message):
    with pytest.raises(OrchestratorError, match=message):
        extract(write(tmp_path / "a.tgz", content), ["*"], tmp_path / "out")
    assert set(os.listdir(tmp_path)) <= {"a.tgz", "out"}
