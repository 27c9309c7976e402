import pytest
from helpers import cli, invented_names, lines, read, sets, write

from orchestrator.experiments.runner import Run, RunOptions

pytestmark = pytest.mark.whole


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (["Ivan\tИван"] * 20, "swapped"),
        (["Иван\tIvan"] * 9, "9 usable entries, too few to split"),
        (["en\tru\t../x", "Ivan\tИван\tx"], "no language code"),
    ],
)
def test_bad_names_stop_the_run_before_any_training(tmp_path, content, message, toolkit_python):
    table = write(tmp_path / "ru.tsv", content)
    assert (
        message in cli("run", "translit", *sets({"data.names": table}), "--workdir", tmp_path / "w", fails=True).stderr
    )
    assert not list(tmp_path.glob("w/steps/train-*"))


def test_names_split_as_in_the_thesis_and_by_seed(tmp_path):
    rows = invented_names(200)[:129]
    table = write(tmp_path / "ru.tsv", [*map("\t".join, rows), "Пусто\t"])

    def test_names(seed):
        cli(
            "run",
            "translit",
            "--only",
            "*/romanizer",
            *sets({"data.names": table, "split_seed": seed}),
            "--workdir",
            tmp_path,
        )
        results = read(tmp_path / "results/translit-demo/results.json")
        assert results["names"] == {"ru": {"train": 105, "dev": 12, "test": 12}}
        assert {"empty side": 1} in [entry.get("dropped") for entry in results["data"]]
        return lines(tmp_path / "results/translit-demo" / results["rows"][-1]["references"])

    assert test_names(1) != test_names(2)


def test_a_file_edited_after_planning_is_not_filed_under_its_old_checksum(tmp_path):
    rows = list(map("\t".join, invented_names(200)))
    table = write(tmp_path / "ru.tsv", rows[:100])
    options = RunOptions("translit", settings=[f"data.names={table}"], only=["*/romanizer"], workdir=tmp_path / "w")
    planned = Run(options)
    write(table, rows[:150])
    planned.execute()
    (failure,) = tmp_path.glob("w/steps/read-*/failed.json")
    assert "ru.tsv changed after the run began" in read(failure)["message"]
    write(table, rows[:100])
    Run(options).execute()
    assert sum(read(tmp_path / "w/results/translit-demo/results.json")["names"]["ru"].values()) == 100
