"""Training ESPnet's recognizer and LM, and recognizing speech: the steps, and what they do.

A recognition step leaves a corpus whose source side is the recognized text.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from orchestrator.corpora.corpus import Clip, Pair, clips_in, pairs_in, utterances_in, write_pairs
from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text, link, read_json, stored_lines, write_lines
from orchestrator.specs.systems import AsrSpec, LmSpec, WhisperSpec, restored
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.text.normalize import normalizer
from orchestrator.toolkits import espnet, hub, runtime
from orchestrator.toolkits.launch import Launched

# The limits of ESPnet's 2019 TED-LIUM recipe: 2,000 frames and 400 characters.
MAX_SECONDS, MAX_CHARACTERS = 20.0, 400
_SPACE = "<space>"


def _write_utterances(job: Job, part: str, dropped: Counter[str], characters: Counter[str]) -> int:
    if not job.result_of(part).get("aligned", True):
        raise OrchestratorError(f"The recognizer's {part} data has no transcript for each segment.")
    spoken, count = normalizer("en", "spoken"), 0
    with create_text(f"{part}.scp") as paths, create_text(f"{part}.text") as texts:
        for pair, clip in utterances_in(part):
            assert clip
            text = spoken(pair.source)
            if not (text and clip.path):
                dropped["no words or no audio"] += 1
            elif clip.seconds > MAX_SECONDS or len(text) > MAX_CHARACTERS:
                dropped[f"over {MAX_SECONDS:g} s or {MAX_CHARACTERS} characters"] += 1
            else:
                count += 1
                paths.write(f"u{count:08} {clip.path}\n")
                texts.write(f"u{count:08} {text}\n")
                characters.update(text)
    if not count:
        raise OrchestratorError(
            f"No {part} utterance is left for the recognizer. Cut recordings to {MAX_SECONDS:g} s or less."
        )
    return count


def prepare_speech(job: Job) -> dict[str, Any]:
    dropped: Counter[str] = Counter()
    characters: Counter[str] = Counter()
    lines = _write_utterances(job, "train", dropped, characters)
    _write_utterances(job, "dev", Counter(), Counter())
    tokens = [_SPACE if character == " " else character for character in sorted(characters)]
    write_lines("tokens.txt", ["<blank>", "<unk>", *tokens, "<sos/eos>"])
    return {"lines": lines, "dropped": dropped}


def prepare_lm_text(job: Job) -> dict[str, Any]:
    """The LM shares the recognizer's characters and dev text."""
    for name in ("tokens.txt", "dev.text"):
        write_lines(name, stored_lines(Path("speech", name)))
    spoken, count = normalizer("en", "spoken"), 0
    with create_text("train.text") as texts:
        for text in filter(None, (spoken(pair.source) for pair in pairs_in("text"))):
            count += 1
            texts.write(f"u{count:08} {text}\n")
    return {"lines": count}


def train_step(label: str, spec: AsrSpec | LmSpec, seed: int, data: Step) -> Step:
    settings = {
        "spec": spec.settings("decoding"),
        "seed": seed,
        "versions": [runtime.pinned("espnet"), runtime.pinned("torch")],
    }
    if isinstance(spec, AsrSpec):
        size, cost = 12 * spec.elayers * spec.eunits * spec.adim, 1e19
    else:
        size, cost = 8 * spec.lm_layers * spec.lm_units**2, 1e10
    # A recognizer's memory depends on its clips, so it gets a GPU to itself.
    return Step(
        "train",
        label,
        "train",
        train,
        settings,
        {"data": data},
        needs=("runtime",),
        gpu_gb=1000,
        disk_bytes=80 * size,
        cost=cost,
    )


def train(job: Job) -> dict[str, Any]:
    spec, seed, lines = restored(job.settings["spec"]), job.settings["seed"], job.result_of("data")["lines"]
    if isinstance(spec, AsrSpec):
        config, options = espnet.asr_config(spec, seed, lines), ["asr", f"--average={spec.average}"]
    else:
        config, options = espnet.lm_config(spec, seed, lines), ["lm"]
    Path("train.yaml").write_text(dump_yaml(config))
    Launched("espnet", [*options, f"--gpus={job.gpus}", "train.yaml"], job).wait()
    return dict(read_json(Path("training.json")))


def _recognized(job: Job, recognize_file: Callable[[str], str]) -> dict[str, Any]:
    clips = clips_in("speech")

    def lines(clips: list[Clip]) -> Iterator[Pair]:
        for done, clip in enumerate(clips):
            job.report(done, len(clips))
            yield Pair(" ".join(recognize_file(clip.path).split()) if clip.path else "", talk=clip.talk)

    return {"lines": write_pairs(lines(clips)), "aligned": job.result_of("speech").get("aligned", True)}


def espnet_step(label: str, spec: AsrSpec, models: dict[str, Step], speech: Step) -> Step:
    inputs = models | {"speech": speech}
    return Step(
        "recognize",
        label,
        "decode",
        recognize,
        {"spec": spec.settings()},
        inputs,
        needs=("runtime",),
        gpu_gb=4,
        cost=2,
    )


def recognize(job: Job) -> dict[str, Any]:
    spec = restored(job.settings["spec"])
    Path("decode.yaml").write_text(dump_yaml(espnet.decode_config(spec, "lm" in job.inputs)))
    options = [f"--gpus={job.gpus}", *espnet.decode_options(spec)]
    link(Path("stats"), Path("model/stats"))
    recognizer = Launched("espnet", ["decode", "decode.yaml", *options], job)
    return _recognized(job, lambda path: recognizer.ask([path])[0])


def whisper_step(label: str, spec: WhisperSpec, speech: Step) -> Step:
    return Step(
        "recognize",
        label,
        "decode",
        recognize_with_whisper,
        {"spec": spec.settings()},
        {"speech": speech},
        {"folder": str(hub.converted_folder(spec.hub_id))},
        needs=(f"whisper:{spec.hub_id}",),
        gpu_gb=4,
        cost=2,
    )


def recognize_with_whisper(job: Job) -> dict[str, Any]:
    import soundfile

    from orchestrator.toolkits.whisper import Whisper

    whisper = Whisper(Path(job.context["folder"]), restored(job.settings["spec"]).beam_size, job.threads)
    return _recognized(job, lambda path: whisper.text(soundfile.read(path, dtype="float32")[0]))


def take_transcripts(job: Job) -> dict[str, Any]:
    """One line for each audio segment, or for each reference sentence."""
    lines = [pair.source for pair in pairs_in("text")]
    clips, sentences = clips_in("speech"), list(pairs_in("speech"))
    if len(lines) not in (len(clips), len(sentences)):
        raise OrchestratorError(
            f"data.transcripts has {len(lines):,} lines, but the test set has {len(clips):,} audio segments. "
            "Give one line for each segment, in the same order."
        )
    by_segment = len(lines) == len(clips)
    talks = [each.talk for each in (clips if by_segment else sentences)]
    aligned = job.result_of("speech").get("aligned", True) or not by_segment
    return {
        "lines": write_pairs(Pair(line, talk=talk) for line, talk in zip(lines, talks, strict=True)),
        "aligned": aligned,
    }
