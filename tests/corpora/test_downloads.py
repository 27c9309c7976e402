import hashlib
import os
import tarfile

import pytest
import yaml
from helpers import archive, cli, invented_names, read, write

from orchestrator import OrchestratorError
from orchestrator.corpora.registered.archives import extract
from orchestrator.corpora.registered.download import fetch
from orchestrator.corpora.registered.registry import Corpus

pytestmark = pytest.mark.whole

GOOD = archive({"top/ru.tsv": "".join(f"{a}\t{b}\n" for a, b in invented_names(40)), "top/other": "unwanted"})


def entry(*urls, checksum=None):
    file = {"urls": list(urls), "size": len(GOOD), "checksum": checksum}
    layout = {"unpack": ["*.tsv"], "parts": {"all": "top"}, "languages": ["ru"], "counts": {"ru": 41}}
    return {"kind": "names", "licence": "none", "citation": "none", "files": [file], **layout}


def test_a_download_tries_each_address_and_happens_once(web, tmp_path):
    write(web.folder / "a.tgz", GOOD)
    write(tmp_path / "c/.partial/left-by-a-kill", "x")
    corpus = Corpus(
        **entry(f"{web.url}/cut/a.tgz", f"{web.url}/a.tgz", checksum=f"md5:{hashlib.md5(GOOD).hexdigest()}")
    )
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
