"""Real trainings, stopped in every way and started again."""

import signal

import soundfile
from helpers import TINY_LSTM, TINY_NMT, cli, parallel_text, processes_in, read, sets, start, tones, wait_for, write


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
    assert [driver.communicate() and driver.returncode for driver in (first, second)] == [0, 0]
    log = (step / "log.txt").read_text()
    assert log.count("Starting training") == 4
    assert f"Loading checkpoint from checkpoints/{previous.name}" in log.partition("is damaged")[2]
    assert [point["step"] for point in read(step / "done.json")["curve"]] == list(range(20, 701, 20))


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
        *sets({"data.asr_train": table, "systems.asr": tiny}),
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
