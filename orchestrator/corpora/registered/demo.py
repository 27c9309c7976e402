"""The built-in data: place names, the phrasebook, and the phrasebook spoken."""

import gettext
import random
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from anyascii import anyascii

from orchestrator.corpora.corpus import CorpusResult, Pair, write_pairs
from orchestrator.corpora.registered import phrasebook
from orchestrator.corpora.request import direction_in
from orchestrator.corpora.speech.segments import Segment, SpeechSet
from orchestrator.engine.worker import Job
from orchestrator.text.distance import edit_distance
from orchestrator.text.lines import clean
from orchestrator.text.names import sound_distance

VOICES = "rhasspy/piper-voices"


def voice_files(voice: str) -> list[str]:
    locale, name, quality = voice.split("-")
    model = f"{locale[:2]}/{locale}/{name}/{quality}/{voice}.onnx"
    return [model, f"{model}.json"]


def _is_transliteration(source: str, english: str) -> bool:
    romanized, expected = (anyascii(name).lower() for name in (source, english))
    same_words = len(re.split("[ -]", source)) == len(re.split("[ -]", english))
    near = edit_distance(romanized, expected) <= 0.6 * len(expected) and sound_distance(source, english) <= 0.34
    return same_words and near and not re.search(r"[A-Za-z(\[,]", source)


def place_names(language: str) -> Iterator[Pair]:
    """ISO 3166-2 names that are transliterated, not translated, in plain English letters."""
    import pycountry

    translation = gettext.translation("iso3166-2", pycountry.LOCALES_DIR, [language])
    for name in sorted({subdivision.name for subdivision in pycountry.subdivisions}):
        source, english = clean(translation.gettext(name)), clean(anyascii(name).replace("`", ""))
        if _is_transliteration(source, english):
            yield Pair(source, english)


def _spoken(job: Job, translated: bool) -> CorpusResult:
    from orchestrator.corpora.speech.clips import store_speech
    from orchestrator.toolkits.hub.hub_cache import hub_file
    from orchestrator.toolkits.launch import Launched

    voice, part = job.settings["voice"], job.settings["part"]
    seed = f"{voice}{job.settings.get('draw', '')}"
    pairs = phrasebook.sentences(part, job.settings["sentences"][part], seed=seed, digits=False)
    piper = Launched("piper", [str(hub_file(VOICES, voice_files(voice)[0]))], job)
    spoken, pace, folder = SpeechSet(), random.Random(voice), Path("spoken")
    folder.mkdir()
    for number, pair in enumerate(pairs):
        path = folder / f"{number}.wav"
        piper.ask({"path": str(path), "text": pair.source, "slowness": pace.uniform(0.8, 1.0)})
        spoken.add(Segment(path, None, None, pair.source), pair.source, pair.target if translated else "")
        job.report(number + 1, len(pairs))
    result = store_speech(spoken, job)
    shutil.rmtree(folder)
    return result


def generate(job: Job) -> CorpusResult:
    """Leave a demo corpus in the step's folder, oriented in the step's direction."""
    generator, part, direction = job.settings["generator"], job.settings["part"], direction_in(job.settings)
    if generator == "spoken-phrasebook":
        return _spoken(job, translated=direction.target == "de")
    if generator == "places":
        backward = direction.source == "en"
        pairs = list(place_names(direction.target if backward else direction.source))
    else:
        backward = direction.source == "de"
        pairs = phrasebook.sentences(part, job.settings["sentences"][part])
    return {"lines": write_pairs(pair.reversed() if backward else pair for pair in pairs)}
