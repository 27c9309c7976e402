import pytest
from helpers import write

from orchestrator.files import output_file, remove_outputs, write_output


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_users_files_are_moved_aside_and_ours_are_replaced(out):
    talk = write(out / "talk.txt", "my notes")
    write_output(talk, "first")
    write_output(talk, "second")
    assert contents(out) == {"talk.txt": "second", "talk.txt.bak": "my notes"}
    talk.write_text("second, corrected")
    write_output(talk, "third")
    assert contents(out) == {"talk.txt": "third", "talk.txt.bak": "my notes", "talk.txt.bak2": "second, corrected"}


def test_equal_content_and_a_failure_move_nothing(out):
    talk = write(out / "talk.txt", "same")
    with pytest.raises(ValueError), output_file(talk) as draft:
        draft.write_text("half")
        raise ValueError
    write_output(talk, "same")
    assert contents(out) == {"talk.txt": "same"}


def test_only_our_own_output_is_removed(out):
    for name in ("old/a.csv", "kept/b.csv", "kept/edited.csv"):
        (out / name).parent.mkdir(exist_ok=True)
        write_output(out / name, "ours")
    write(out / "kept/edited.csv", "edited")
    remove_outputs(out)
    assert contents(out) == {"kept/edited.csv": "edited"} and not (out / "old").exists()
