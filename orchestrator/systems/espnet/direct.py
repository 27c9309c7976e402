"""What makes a recognizer a direct translator: its subwords, and the recognizer whose encoder it starts with."""

import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from orchestrator.engine.step import Step
from orchestrator.engine.worker import Job
from orchestrator.files import write_lines
from orchestrator.specs.espnet import AsrSpec
from orchestrator.systems.espnet.data import (
    Listed,
    characters_in,
    parents_tokens,
    speech_step,
    token_list,
    utterances,
    write_numbered,
)
from orchestrator.systems.kind import LeftOut, Model, Seed, Setup, TrainingData
from orchestrator.systems.parts import dev_parts, training_parts
from orchestrator.text.tokenizing.codec import SUBWORD_MODEL
from orchestrator.text.tokenizing.tokenizers import Subwords
from orchestrator.toolkits.configs.espnet import encoder_design

_CLIPS_FOR_A_SUBWORD, _FEWEST_SUBWORDS, _MOST_SUBWORDS = 4, 100, 8000


def translated_speech_step(data: TrainingData, spec: AsrSpec, parent: Model | None) -> Step:
    """A parent gives the characters of the transcripts. If it translates, it gives the subwords too."""
    assert spec.translation
    step = speech_step(data, spec.style, parent.steps["model"] if parent else None)
    subwords = "inherited" if parent and parent.spec.translation else spec.translation.vocabulary
    return replace(
        step,
        action=prepare_translated_speech,
        settings=step.settings | {"subwords": subwords},
        label="translated speech",
        libraries=(*step.libraries, "sentencepiece"),
    )


def prepare_translated_speech(job: Job) -> Listed:
    dropped, inherits = Counter[str](), job.settings["subwords"] == "inherited"
    train = utterances(job, "train", training_parts(job), dropped)
    if inherits:
        shutil.copyfile(Path("parent/data", SUBWORD_MODEL), SUBWORD_MODEL)
    else:
        fitted = min(_MOST_SUBWORDS, max(_FEWEST_SUBWORDS, len(train) // _CLIPS_FOR_A_SUBWORD))
        Subwords.learn([each.translation for each in train], job.settings["subwords"] or fitted, Path(SUBWORD_MODEL))
    subwords = Subwords(Path(SUBWORD_MODEL))
    for name, found in (("train", train), ("dev", utterances(job, "dev", dev_parts(job), Counter()))):
        write_numbered(f"{name}.scp", (each.path for each in found))
        write_numbered(f"{name}.text", (" ".join(subwords.split(each.translation)) for each in found))
        write_numbered(f"{name}.transcripts", (each.transcript for each in found))
    listed, characters = Listed(lines=len(train), dropped=dropped, notes=[], warnings=[]), characters_in(train)
    if (transcribed := sum(bool(each.transcript) for each in train)) < len(train):
        listed["notes"].append(f"{transcribed:,} of its {len(train):,} clips have a transcript to learn from too.")
    if inherits:
        written = Counter(character for each in train for character in "".join(subwords.split(each.translation)))
        tokens = parents_tokens("token_list", written, listed)
    else:
        tokens = token_list(subwords.pieces())
    write_lines("tokens.txt", tokens)
    if "parent" in job.inputs:
        write_lines(
            "characters.txt", parents_tokens("src_token_list" if inherits else "token_list", characters, listed)
        )
    else:
        write_lines("characters.txt", token_list(characters))
    return listed


def encoders(spec: AsrSpec, setup: Setup) -> dict[Seed, Model]:
    """The recognizers that `translation.encoder_from` names. There are none if that system is left out."""
    key, name = "translation.encoder_from", spec.translation.encoder_from if spec.translation else None
    models: dict[Seed, Model] = {}
    with suppress(LeftOut):
        models = setup.models_of(name, key) if name else {}
    for other in (model.spec for model in models.values()):
        if not isinstance(other, AsrSpec) or other.translation:
            raise setup.refusal(f"{key}: {name} is no recognizer that ESPnet has trained.")
        own, theirs = encoder_design(spec), encoder_design(other)
        if differing := [option for option in own | theirs if own.get(option) != theirs.get(option)]:
            raise setup.refusal(
                f"{key}: the encoder of {name} has another design, in ESPnet's {differing[0]}. "
                f"Give both the same, or set {key} to null."
            )
    return models
