"""Fills in the keys that earlier releases did not write to results.json. Nothing else may parse a system's name."""

import re
from typing import Any

_RECOGNIZERS = ("rnn-recognizer", "conformer-recognizer", "whisper", "transcripts")
_SCALED = ("warmup_steps", "start_decay_steps", "decay_steps")
_DEMO_VOICES = (
    "rhasspy/piper-voices"  # it made the demo's audio, and was listed as a model of the systems that heard it
)
Stored = dict[str, Any]


def completed(stored: Stored) -> Stored:
    """A copy of the file's content with every key that RunRecord needs. What the file says always stands."""
    task = stored.get("task", stored["recipe"].removesuffix("-tuned"))
    direction = tuple(stored.get("direction", ("*", "en") if task == "translit" else ("en", "de")))
    unrecorded = {"differences": ["settings that were not recorded"]}
    systems = dict(stored.get("systems", {}))
    systems |= {row["system"]: unrecorded for row in stored["rows"] if row["system"] not in systems}
    systems = {name: _system(name, system, direction) for name, system in systems.items()}
    systems = {name: {"routes": _routes(each, stored.get("names", {}))} | each for name, each in systems.items()}
    codes = dict.fromkeys(each["language"] for each in systems.values() if each.get("language"))
    directions = [_for_language(direction, code) for code in codes] or [direction]
    guessed = {"directions": directions, "builds_on": _builds_on(stored["recipe"], task, systems)}
    return guessed | stored | {"task": task, "direction": direction, "systems": systems}


def _builds_on(recipe: str, task: str, systems: Stored) -> str | None:
    """For a user's file, the thesis' recipe of the task, unless a system has what only later recipes use."""
    if recipe.removeprefix(task) in ("", "-tuned", "-study", "-low-resource"):
        return recipe
    specs = [system.get("spec") or {} for system in systems.values()]
    marks = {mark for spec in specs for mark in (spec.get("type"), spec.get("text", {}).get("units"))}
    return None if marks & {"subwords", "name-words", "conformer-recognizer"} else task


def _for_language(direction: tuple[str, ...], code: str) -> tuple[str, ...]:
    return tuple(code if side == "*" else side for side in direction)


def _routes(system: Stored, languages: Stored) -> list[tuple[str | None, ...]]:
    """What the model of a system knows, where the file does not list that."""
    if (system.get("spec") or {}).get("multilingual"):
        return [(*_for_language(system["direction"], code), code) for code in languages]
    return [(*system["direction"], None)]


def scored_with(signature: str) -> tuple[str | None, int | None, bool]:
    """For a row without statistics: its tokenizer, how many candidates count, and whether its language has spaces."""
    settings = dict(part.split(":", 1) for part in signature.split("|") if ":" in part)
    tokenize = re.sub(r"(?<=mecab)-.*", "", settings.get("tok", "tercom"))  # without MeCab's version
    top = int(settings["top"]) if settings.get("top", "").isdigit() else None
    spaces = settings.get("space") != "no" and settings.get("asian") != "yes"
    return None if tokenize == "tercom" else tokenize, top, spaces


def _system(name: str, stored: Stored, direction: tuple[str, ...]) -> Stored:
    spec = stored.get("spec") or {}
    runs = [run if "trained_with" in run else run | _trained_with(spec, run) for run in stored.get("runs", [])]
    if "hub_models" in stored:
        stored = stored | {"hub_models": [each for each in stored["hub_models"] if each["id"] != _DEMO_VOICES]}
    if "kind" in stored:
        return {"direction": direction, "base": name} | stored | {"runs": runs}
    found: Stored = {"kind": spec.get("type", "transcripts" if name == "transcripts" else "outputs"), "base": name}
    if "/" in name:
        language, _, base = name.partition("/")
        direction = _for_language(direction, language)
        found |= {"kind": spec.get("type", "language"), "language": language, "base": base}
    elif "+" in name and not spec:
        recognizer, _, translator = name.partition("+")
        found |= {"kind": "cascade", "takes": "speech", "recognizer": recognizer, "translator": translator}
    if found["kind"] in (*_RECOGNIZERS, "character-lm"):
        direction = (direction[0], direction[0])
    if found["kind"] in _RECOGNIZERS:
        found["takes"] = "speech"
    if "hub_id" in spec:
        found["hub_models"] = [{"id": spec["hub_id"]}]
    return found | {"direction": direction} | stored | {"runs": runs}


def _trained_with(spec: Stored, training: Stored) -> Stored:
    """What the curve tells of a schedule that shrank to fit the data."""
    curve, settings = training.get("curve"), {}
    if curve and spec.get("max_updates") and "epoch" in curve[-1]:
        settings = {"lm_epochs" if "lm_epochs" in spec else "epochs": curve[-1]["epoch"]}
    elif curve and spec.get("passes"):
        interval, steps = curve[0]["step"], curve[-1]["step"]
        # A training that stopped early was planned to be longer, by as much as its checkpoints' interval says.
        if spec["early_stopping"] and abs(spec["checkpoint_steps"] * steps / spec["steps"] - interval) > 0.5:
            steps = max(steps, round(spec["steps"] * interval / spec["checkpoint_steps"]))
        if steps < spec["steps"]:
            settings = {key: max(1, round(spec[key] * steps / spec["steps"])) for key in _SCALED}
            settings |= {"steps": steps, "checkpoint_steps": interval}
            if spec["decay_method"] != "none":
                peak = (settings["warmup_steps"] / spec["warmup_steps"]) ** 0.5
                settings["learning_rate"] = spec["learning_rate"] * peak
    return {"trained_with": settings, "trained_with_is_estimate": True} if settings else {}
