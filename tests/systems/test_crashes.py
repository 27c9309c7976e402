"""Real trainings, stopped in every way and started again."""

import signal

import pytest
import soundfile
from helpers import TINY_LSTM, TINY_NMT, cli, parallel_text, read, sets, start, wait_for, write

from orchestrator import read_results
from orchestrator.toolkits import runtime
from testbed.processes import processes_in
from testbed.tiny_opennmt import python_with_stand_in_gpus
from testbed.tone_language import tones

pytestmark = pytest.mark.toolkits


def wait_for_checkpoint(folder, after):
    return wait_for(lambda: (saved := read(folder / "progress.json").get("saved", 0)) > after and saved)


def test_opennmt_survives(tmp_path, toolkit_python):
    settings = {
        "data.train": parallel_text(tmp_path / "data", "train", 300),
        "all.steps": 700,
        "all.checkpoint_steps": 20,
        "all.batch_size": 16,
    }
    command = ["run", "translation", "--only", "lstm", *sets(TINY_NMT, TINY_LSTM, settings), "--workdir", tmp_path]
    step, saved = tmp_path / "runs/translation-demo/lstm", 20
    for end in (signal.SIGKILL, signal.SIGINT, "stop"):
        driver = start(*command)
        wait_for_checkpoint(step, saved)
        if end == "stop":
            assert "Stopped" in cli("stop", "--workdir", tmp_path).stdout
        else:
            driver.send_signal(end)
        assert "Traceback" not in driver.communicate()[1] and driver.returncode
        wait_for(lambda: not processes_in(tmp_path))
        saved = read(step / "progress.json")["saved"]
        assert read(tmp_path / "results/translation-demo/results.json")["rows"] == []
    assert "interrupted" in cli("status", "--workdir", tmp_path).stdout

    *_, previous, newest = checkpoints = sorted(
        step.glob("checkpoints/*.pt"), key=lambda path: int(path.stem.split("_")[-1])
    )
    assert len(checkpoints) <= 4
    content = bytearray(newest.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = bytes(2000)
    newest.write_bytes(content)
    first, second = start(*command), start(*command)
    errors = [driver.communicate()[1] for driver in (first, second)]
    assert (first.returncode, second.returncode) == (0, 0), errors
    log = (step / "log.txt").read_text()
    assert log.count("Starting training") == 4
    assert f"Loading checkpoint from checkpoints/{previous.name}" in log.partition("is damaged")[2]
    assert [point["step"] for point in read(step / "done.json")["curve"]] == list(range(20, 701, 20))


def test_two_ranks_survive_and_follow_one(tmp_path, toolkit_python):
    """With spawned ranks on stand-in GPUs: checkpoint, kill, resume, average, convert, decode, score."""
    tiny = {"layers": 1, "d_model": 32, "d_ff": 64, "heads": 2, "precision": "fp32", "passes": None, "average": 3}
    tiny |= {"batch_size": 256, "batches_per_update": 2, "steps": 200, "checkpoint_steps": 20, "warmup_steps": 50}
    tiny |= {"learning_rate": 0.5, "text": {"vocabulary": 200}, "decoding": {"length_penalty": 0, "max_length": 40}}
    tiny["dropout"] = 0.0  # the packed update draws other masks on another number of GPUs
    settings = sets({"data.train": parallel_text(tmp_path / "data", "train", 600), "systems.transformer": tiny})

    def run_on(gpus):
        python = python_with_stand_in_gpus(tmp_path / f"python-{gpus}", toolkit_python, gpus)
        command = ["run", "translation-tuned", "--only", "transformer", *settings, "--workdir", tmp_path / str(gpus)]
        return command, {runtime.OWN_PYTHON: str(python)}

    step = tmp_path / "2/runs/translation-tuned-demo/transformer"
    command, env = run_on(2)
    driver = start(*command, env=env)
    wait_for(lambda: driver.poll() is not None or read(step / "progress.json").get("saved"))
    driver.kill()
    assert "rror" not in driver.communicate()[1]
    wait_for(lambda: not processes_in(tmp_path))  # the ranks and their workers too
    assert 0 < read(step / "progress.json")["saved"] < 200
    records, scores = [], []
    for gpus in (2, 1):
        command, env = run_on(gpus)
        cli(*command, env=env)
        records.append(read(tmp_path / f"{gpus}/runs/translation-tuned-demo/transformer/training.json"))
        scores.append(read_results(tmp_path / f"{gpus}/results/translation-tuned-demo").value("transformer", "chrf"))

    two, one = records
    assert "Loading checkpoint" in (step / "log.txt").read_text() and (step / "ctranslate2/model.bin").exists()
    assert (two["device"], len(two["chosen"])) == ("2 x stand-in GPU", 3)
    assert [each["update"] for record in records for each in record["updates"]] == ["packed", "packed"]
    assert [point["step"] for point in two["curve"]] == list(range(20, 201, 20))
    losses = [[point["loss"] for point in record["curve"]] for record in (two, one)]
    assert losses[0] == pytest.approx(losses[1], rel=0.01) and losses[0][-1] < 0.8 * losses[0][0]
    assert scores[0] == pytest.approx(scores[1], abs=3) and scores[0] > 25


def test_espnet_survives(tmp_path, toolkit_python):
    """With the tuned recipe's Conformer, which has a schedule and an average of epochs to restore."""
    texts = ["ab", "cd e", "ea", "b d"] * 8
    for text in texts:
        soundfile.write(tmp_path / f"{text}.wav", tones(text), 16000)
    table = write(tmp_path / "speech.tsv", ["audio\ten", *(f"{text}.wav\t{text}" for text in texts)])
    tiny = {
        "mels": 8,
        "eunits": 8,
        "elayers": 1,
        "dunits": 8,
        "adim": 8,
        "epochs": 12,
        "patience": None,
        "decoding": {"lm_weight": 0},
    }
    command = [
        "run",
        "speech-cascade-tuned",
        *sets({"data.asr_train": table, "keep_overlap": True, "systems.asr": tiny}),
        "--workdir",
        tmp_path,
    ]
    assert "has no German" in cli(*command, "--only", "gold+transformer", fails=True).stderr

    step, driver = tmp_path / "runs/speech-cascade-tuned-demo/asr", start(*command, "--only", "asr")
    wait_for_checkpoint(step, 10)
    driver.kill()
    driver.communicate()
    wait_for(lambda: not processes_in(tmp_path))
    write(step / "checkpoints/checkpoint.pth", "damaged")
    cli(*command, "--only", "asr")
    log = (step / "log.txt").read_text()
    assert "The training was resumed" in log.partition("is damaged")[2] and log.count(" 1/12epoch started") == 1
    assert [point["epoch"] for point in read(step / "done.json")["curve"]] == list(range(1, 13))
    assert len(read(step / "done.json")["chosen"]) == 3
