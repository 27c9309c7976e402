"""Training and decoding inside a run, against the bare toolkits."""

import re
import shutil
import statistics
import time
from pathlib import Path

from benchmarks.bench import PROGRAM, Bench, Timing, against, agreement, sets, stock, timed
from orchestrator.corpora.corpus import clips_in
from orchestrator.engine import worker
from orchestrator.engine.devices import usable_cores
from orchestrator.engine.store import StepFolder
from orchestrator.files import link, read_json, stored_lines, write_lines
from orchestrator.specs.recipe import load_recipe
from orchestrator.specs.yaml_files import dump_yaml, read_yaml
from orchestrator.systems.definitions.resolving import system_specs
from orchestrator.systems.table import stored_spec
from orchestrator.text.direction import DEFAULT_DIRECTION
from orchestrator.text.tokenizing.codec import make_codec
from orchestrator.toolkits import runtime
from orchestrator.toolkits.configs import espnet, opennmt
from orchestrator.toolkits.launch import Launched


def _bare_training(step: Path, folder: Path) -> Timing:
    """onmt_train, on a step's own config and data."""
    link(folder / "data", (step / "data").resolve())
    shutil.copy(step / "train.yaml", folder)
    return timed(*stock("train"), "-config", "train.yaml", cwd=folder)


def _steps_of(workdir: Path, kind: str, label: str) -> list[Path]:
    described = workdir.glob(f"steps/{kind}-*/step.json")
    return [path.parent for path in described if read_json(path)["label"].partition(" ")[0] == label]


def overhead(bench: Bench) -> None:
    """The whole run, with its data steps, decoding and scoring, against the training alone."""
    settings = bench.multi30k() | {"all.steps": 2000, "all.precision": "fp32"}
    ours = timed(*PROGRAM, "run", "translation", "--only", "transformer", *sets(settings), "--workdir", bench.scratch)
    theirs = _bare_training(bench.scratch / "runs/translation-demo/transformer", bench.scratch / "bare")
    against("the run", ours, "onmt_train alone", theirs)


def _bare_decoding(steps: list[Path], model: Path, folder: Path) -> float:
    """onmt_translate, on the sets of one model's translate steps together."""
    step = steps[0]
    spec = stored_spec(read_json(step / "step.json")["settings"]["spec"])
    codec = make_codec(spec.text.units, "raw", "raw", step / "model/data", DEFAULT_DIRECTION)
    lines = [line for each in steps for path in each.glob("set-*") for line in stored_lines(path / "source.txt")]
    write_lines(folder / "tokens", (" ".join(codec.source_tokens(line)) for line in lines))
    (folder / "decode.yaml").write_text(dump_yaml(opennmt.decode_config(spec) | {"model": str(model), "src": "tokens"}))
    return timed(*stock("translate"), "-config", "decode.yaml", cwd=folder).seconds


def demo(bench: Bench) -> None:
    """The loop is spared data preparation, the romanizer and scoring."""
    ours, seconds = timed(*PROGRAM, "run", "translit", "--workdir", bench.scratch), 0.0
    for step in sorted(bench.scratch.glob("runs/translit-demo/*/[lt]*")):
        folder = bench.scratch / "bare" / step.parent.name / step.name
        seconds += _bare_training(step, folder).seconds
        model = folder / f"checkpoints/model_step_{read_yaml(step / 'train.yaml')['train_steps']}.pt"
        seconds += _bare_decoding(
            _steps_of(bench.scratch, "translate", f"{step.parent.name}/{step.name}"), model, folder
        )
    print(f"the demo: {ours}; the loop: {seconds:.0f} s; {seconds / ours.seconds:.2f} times as fast")


def bf16(bench: Bench) -> None:
    """The thesis' Transformer B and LSTM on Bulgarian names, for as many steps in each precision."""
    for system, steps in (("bg/transformer-b", 40), ("bg/lstm", 60)):
        settings = {
            "data.names": bench.data("names/wikidata-persons"),
            "all.steps": steps,
            "all.precision": "bf16",
            "all.decoding.max_length": 2,
        }
        command = [
            "run",
            "translit",
            "--profile",
            "thesis",
            "--only",
            system,
            *sets(settings | {"all.toolkit.report_every": steps}),
        ]
        timed(*PROGRAM, *command, "--workdir", bench.scratch)
        step = bench.scratch / "runs/translit-thesis" / system
        logs = (step / "log.txt").read_text(), _bare_training(step, bench.scratch / system).log
        ours, theirs = (re.search(r"acc: +([\d.]+).*?(\d+) tok/s", log) for log in logs)
        print(
            f"{system}: {ours[2]} tokens/s at accuracy {ours[1]}; stock fp32: {theirs[2]} at {theirs[1]}; "
            f"{int(ours[2]) / int(theirs[2]):.2f} times",
            flush=True,
        )


def bf16_quality(bench: Bench) -> None:
    """The demo's Transformer for Bulgarian names, widened to where `precision: auto` starts to use bf16."""
    system = "bg/transformer"
    schedule = {"steps": 800, "warmup_steps": 200, "start_decay_steps": 500, "decay_steps": 75}
    size = {"all": {"d_model": 160, "d_ff": 512, "learning_rate": 0.5, "checkpoint_steps": 200} | schedule}
    for precision in ("bf16", "fp32"):
        settings = {"data.names": bench.data("names/wikidata-persons"), "all.precision": precision, "seeds": [1, 2, 3]}
        results = bench.run("translit", f"bg-{precision}", settings | size, only=system)
        values = [row.value for row in results.rows if (row.system, row.split, row.metric) == (system, "dev", "ned")]
        seconds = statistics.fmean(run["training_seconds"] for run in results.details["systems"][system]["runs"])
        print(
            f"{precision}: dev NED {statistics.fmean(values):.2f}, sd {statistics.stdev(values):.2f} over 3 seeds; "
            f"{seconds:.0f} s a training",
            flush=True,
        )


def decoding(bench: Bench) -> None:
    results = bench.run("translation", "multi30k", bench.multi30k(), only="transformer")
    step = (
        bench.workdir
        / "steps"
        / next(
            key
            for key in results.details["steps"]
            if key.startswith("translate")
            and (bench.workdir / "steps" / key / "model").resolve() == bench.step(results, "transformer")
        )
    )
    copy = step.with_name(f"timed-{step.name}")
    copy.mkdir()
    shutil.copy(step / "step.json", copy)
    try:
        started = time.monotonic()
        worker.start(StepFolder(copy), usable_cores(), []).wait()
        ours = time.monotonic() - started
    finally:
        shutil.rmtree(copy)
    theirs = _bare_decoding([step], step / "model/model.pt", bench.scratch)
    print(f"the step: {ours:.1f} s; onmt_translate: {theirs:.1f} s; {theirs / ours:.2f} times as fast")


def beam(bench: Bench) -> None:
    """The demo's recognizer on AN4, with the thesis' search."""
    results = bench.run("speech-cascade", "an4", bench.an4(), only="asr")
    for role in ("model", "lm"):
        link(bench.scratch / role, bench.step(results, "asr", role))
    link(bench.scratch / "stats", bench.step(results, "asr") / "stats")
    config = espnet.decode_config(system_specs(load_recipe("speech-cascade", "thesis"))["asr"], with_lm=True)
    (bench.scratch / "decode.yaml").write_text(dump_yaml(config))
    dev = bench.step(results, "asr") / "data/dev"
    clips = [str((dev / clip.path).resolve()) for clip in clips_in(dev)][:40]
    write_lines(bench.scratch / "wav.scp", (f"u{number} {clip}" for number, clip in enumerate(clips)))
    started = time.monotonic()
    texts = Launched("espnet", ["decode", "decode.yaml"], folder=bench.scratch).ask(clips)
    ours = time.monotonic() - started
    options = [
        "--config",
        "decode.yaml",
        "--output_dir",
        "out",
        "--data_path_and_name_and_type",
        "wav.scp,speech,sound",
    ]
    theirs = timed(runtime.python(), "-m", "espnet2.bin.asr_inference", *options, cwd=bench.scratch).seconds
    stock_texts = [line.partition(" ")[2].strip() for line in stored_lines(bench.scratch / "out/1best_recog/text")]
    print(
        f"{ours:.1f} s; asr_inference: {theirs:.1f} s; {theirs / ours:.2f} times as fast; "
        f"{agreement([text.strip() for text in texts], stock_texts)}"
    )


ROWS = {
    "overhead": overhead,
    "demo": demo,
    "bf16": bf16,
    "bf16-quality": bf16_quality,
    "decoding": decoding,
    "beam": beam,
}
