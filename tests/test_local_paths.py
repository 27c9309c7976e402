import pytest

from orchestrator.local_paths import without_local_paths


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("run /srv/jo/mt/a.yaml --workdir /srv/jo/mt --name a/b", "run a.yaml --workdir . --name a/b"),
        ("--set data.train=/srv/jo/data/train", "--set data.train=~/data/train"),
        ("'data.train=[/mnt/Jo Smith/a, /mnt/jo/b]' --workdir /x/jo/w", "'data.train=[…/a, …/b]' --workdir …/w"),
        ("/Users/Jo Smith/a.tsv, line 3: see /home/jo", "~/a.tsv, line 3: see ~"),
        ("/srv/jo/mt-old/a", "~/mt-old/a"),
        ("http://localhost:8080/v1/chat, </s>, km/h, a / b, data/{target}/dev, ../a/b and org/model", None),
    ],
)
def test_paths_are_shortened_and_all_else_stays(text, shared, monkeypatch):
    monkeypatch.setenv("HOME", "/srv/jo")
    monkeypatch.setattr("os.getcwd", lambda: "/srv/jo/mt")
    assert without_local_paths({"notes": [text], "lines": 3}) == {"notes": [shared or text], "lines": 3}
