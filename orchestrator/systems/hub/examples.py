"""The step that turns a fine-tuning's data into a hub model's token ids, and the order in which they are learned."""

import json
import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from orchestrator.corpora.corpus import Clip, Pair, utterances_in
from orchestrator.corpora.facts import facts_of
from orchestrator.engine.step import revised
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import create_text, stored_lines
from orchestrator.messages import some
from orchestrator.specs.routes import RECOGNITION
from orchestrator.systems.parts import StoredPart, dev_parts, training_parts, weighted
from orchestrator.text.direction import Direction
from orchestrator.text.languages import same_language
from orchestrator.text.tokenizing.tokenizers import UNKNOWN
from orchestrator.toolkits.hub.schedule import HubFinetune
from orchestrator.toolkits.hub.translation import END, MAX_INPUT, HubText
from orchestrator.toolkits.hub.whisper_examples import Example, Utterance, WhisperText, windows

CONVERTED = "ctranslate2"  # in a training's folder
_BATCHES_SORTED_TOGETHER = 50
_MOST_DEV_PAIRS, _MOST_DEV_WINDOWS = 500, 60
_MOST_MISSPELLED = 0.2  # the share of target lines that may have a letter which the model lacks


class Prepared(TypedDict):
    lines: int
    dropped: dict[str, int]
    notes: NotRequired[list[str]]
    warnings: NotRequired[list[str]]


Encoder = Callable[[Pair, Clip | None], Example | Utterance | str]  # or why the pair is dropped


def _named(characters: Counter[str], most: int) -> str:
    return some([repr(each) for each, _ in characters.most_common()], most)


class _PairEncoders:
    """Also counts the characters of the pairs, and those that the vocabulary cannot spell."""

    def __init__(self, text: HubText) -> None:
        self._text = text
        self._source_ids, self._target_ids = (
            {token: number for number, token in enumerate(side)} for side in (text.vocabulary, text.target_vocabulary)
        )
        self.characters, self.unspelled = 0, Counter[str]()
        self._lines, self._misspelled_lines = Counter[str](), Counter[str]()  # by target language
        self._lacking: dict[str, Counter[str]] = defaultdict(Counter)

    def _count_target(self, language: str, tokens: list[str]) -> None:
        unknown = "".join(token for token in tokens if token not in self._target_ids)
        letters = [each for each in unknown if unicodedata.category(each)[0] in "LM"]
        self._lines[language] += 1
        self._misspelled_lines[language] += bool(letters)
        self._lacking[language].update(letters)

    def check_targets(self) -> None:
        """No training gives the model a letter, so its output would have gaps for good."""
        for language, lines in self._lines.items():
            if (share := self._misspelled_lines[language] / lines) > _MOST_MISSPELLED:
                raise OrchestratorError(
                    f"The model cannot spell '{language}': {share:.0%} of the training lines have letters that its "
                    f"vocabulary lacks: {_named(self._lacking[language], 20)}. Choose a model that knows these "
                    "letters, or train one of your own."
                )

    def _encoded(self, start: tuple[str, ...], tokens: list[str], ids: dict[str, int]) -> list[int]:
        for token in tokens:
            self.characters += len(letters := token.strip("▁"))
            if token not in ids:
                self.unspelled.update(letters)
        return [ids.get(token, ids[UNKNOWN]) for token in (*start, *tokens, END)]

    def __call__(self, part: StoredPart) -> Encoder:
        codec, framing = self._text.codec(part.route.direction), self._text.framing(part.route.direction)
        longest = self._text.room(MAX_INPUT, max(framing, key=len))

        def encode(pair: Pair, _: Clip | None) -> Example | str:
            ((source, target),) = codec.examples(pair.source, pair.target)
            if not (source and target):
                return "an empty side"
            if max(len(source), len(target)) > longest:
                return f"over {longest} tokens"
            self._count_target(part.route.target, target)
            return Example(
                input_ids=self._encoded(framing.source, source, self._source_ids),
                labels=self._encoded(framing.target, target, self._target_ids),
            )

        return encode


def _write(name: str, parts: list[StoredPart], encoder_for: Callable[[StoredPart], Encoder]) -> Prepared:
    dropped, lines = Counter[str](), 0
    with create_text(f"{name}.jsonl") as file:
        for part in parts:
            encode = encoder_for(part)
            for pair, clip in weighted(utterances_in(part.folder), part.weight):
                if isinstance(example := encode(pair, clip), str):
                    dropped[example] += 1
                else:
                    lines += 1
                    file.write(json.dumps(example) + "\n")
    if not lines:
        reasons = ", ".join(f"{number:,} with {reason}" for reason, number in dropped.items())
        raise OrchestratorError(f"Nothing is left of the fine-tuning's {name} data. Dropped: {reasons or 'none'}.")
    return Prepared(lines=lines, dropped=dropped)


def _parent(job: Job) -> tuple[Path, HubFinetune]:
    """Its converted folder, and the part of the fine-tuning that decides its tokens."""
    folder = Path("parent", CONVERTED) if "parent" in job.inputs else Path(job.context["converted"])
    return folder, HubFinetune(stand_in=job.settings.get("stand_in"))


def _check_told_apart(text: HubText, parts: list[StoredPart]) -> None:
    targets: dict[object, str] = {}
    for source, target in (part.route.direction for part in parts):
        first = targets.setdefault((source, text.framing(Direction(source, target))), target)
        if not same_language(first, target):
            raise OrchestratorError(
                f"The model cannot be told whether to write '{first}' or '{target}', since it has no token of its own "
                "for each. Give each a model of its own, with each_direction: true."
            )


@revised("MADLAD is told its target by its own token, and Marian's labels come from its target's vocabulary.")
def prepare_pairs(job: Job) -> Prepared:
    text = HubText(*_parent(job), job.settings.get("prefix"))
    encoders, parts = _PairEncoders(text), training_parts(job)
    _check_told_apart(text, parts)
    result = _write("train", parts, encoders)
    encoders.check_targets()
    _write("dev", dev_parts(job), _PairEncoders(text))
    share = encoders.unspelled.total() / encoders.characters
    sentence = f"the vocabulary cannot spell {100 * share:.2f}% of the characters"
    if encoders.unspelled:
        result["warnings"] = [f"{sentence}: {_named(encoders.unspelled, 12)}."]
    else:
        result["notes"] = [f"{sentence}."]
    return result


def prepare_speech(job: Job) -> Prepared:
    """Transcripts and translations are learned as they are written, with their capitals and punctuation."""
    text = WhisperText(*_parent(job))

    def encoder_for(part: StoredPart) -> Encoder:
        if not facts_of(job, part.folder).aligned:
            raise OrchestratorError("The fine-tuning's speech has no transcript for each segment.")

        def encode(pair: Pair, clip: Clip | None) -> Utterance | str:
            words = pair.source if part.route.purpose is RECOGNITION else pair.target
            if not (clip and clip.path and words):
                return "no words or no audio"
            utterance = text.utterance(clip.path, clip.seconds, words, *part.route.direction)
            return utterance or "over 30 s or too many words"

        return encode

    parts = training_parts(job)
    result = _write("train", parts, encoder_for)
    _write("dev", dev_parts(job), encoder_for)
    if stand_in := text.tasks.stand_in_for(parts[0].route.source):
        result["notes"] = [f"the model has no token for '{parts[0].route.source}', so that of '{stand_in}' stands in."]
    return result


def _length(example: Example) -> int:
    return len(example["labels"]) + len(example.get("input_ids", ()))


class Examples:
    """A prepared step's examples, as the trainer gets them. Speech is joined into windows anew in each pass."""

    def __init__(self, folder: Path, is_speech: bool, seed: int) -> None:
        self._folder, self._is_speech, self._seed = folder, is_speech, seed
        self._train = list(stored_lines(folder / "train.jsonl"))

    def _pass(self, number: int) -> Iterator[Example]:
        draw = random.Random(f"{self._seed} {number}")
        stored: Iterator[Any] = map(json.loads, draw.sample(self._train, len(self._train)))
        return iter(windows(list(stored), draw)) if self._is_speech else stored

    def in_a_pass(self) -> int:
        return sum(1 for _ in self._pass(0)) if self._is_speech else len(self._train)

    def training(self, total: int, batch_size: int) -> Iterator[Example]:
        """`total` examples, a multiple of the batch size. A batch's pairs are of like length, to save padding."""
        stream = islice((example for number in count() for example in self._pass(number)), total)
        if self._is_speech:
            yield from stream
            return
        draw = random.Random(self._seed)
        # No more than a pass at once, or a batch would hold one pair several times.
        together = batch_size * max(1, min(_BATCHES_SORTED_TOGETHER, len(self._train) // batch_size))
        while pool := sorted(islice(stream, together), key=_length):
            for start in draw.sample(range(0, len(pool), batch_size), len(pool) // batch_size):
                yield from pool[start : start + batch_size]

    def dev(self) -> list[Example]:
        """The same for every seed. A large dev set is sampled, since each checkpoint is measured on it."""
        stored = list(map(json.loads, stored_lines(self._folder / "dev.jsonl")))
        examples, most = (windows(stored), _MOST_DEV_WINDOWS) if self._is_speech else (stored, _MOST_DEV_PAIRS)
        return sorted(random.Random(0).sample(examples, min(most, len(examples))), key=_length)
