"""Every thesis corpus in miniature: the real archive layouts, with made-up content."""

import gzip
import io
import random

import numpy as np
import soundfile
import yaml
from helpers import archive, invented_names, write

from orchestrator.corpora.registered import phrasebook
from orchestrator.corpora.registered.registry import load_registry
from testbed.tone_language import tones

WORDS = ["ab", "cd", "ea", "bd", "ce", "dab"]


def _utterances(count, seed):
    draw = random.Random(seed)
    return [" ".join(draw.choices(WORDS, k=draw.randint(1, 2))) for _ in range(count)]


def _recording(utterances, form):
    """The file's bytes, and each utterance's start and length."""
    clips = [tones(text) for text in utterances]
    file = io.BytesIO()
    soundfile.write(file, np.concatenate(clips), 16000, "PCM_16", format=form)
    lengths = [len(clip) / 16000 for clip in clips]
    return file.getvalue(), [(sum(lengths[:index]), length) for index, length in enumerate(lengths)]


def _plain(prefix, count, extra=""):
    pairs = phrasebook.sentences("train", count, seed=prefix)
    return {
        f"{prefix}.{language}": extra + "".join(f"{pair[side]}\n" for pair in pairs)
        for side, language in enumerate(["en", "de"])
    }


def _markup(documents):
    body = "".join(
        f'<doc docid="{name}" genre="news">\n<title>A & B</title>\n<p>\n'
        + "".join(f'<seg id="{number}"> {line} </seg>\n' for number, line in enumerate(lines, 1))
        + "</p>\n</doc>\n"
        for name, lines in documents.items()
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<mteval><srcset>\n{body}</srcset></mteval>\n'


def _newstest(part, english, german):
    pairs = phrasebook.sentences(part, 6)
    return {
        f"test/{name}": _markup({"d": [pair[side] for pair in pairs]}) for side, name in enumerate([english, german])
    }


def _tedlium():
    members = {
        "TEDLIUM_release2/LM/news.en.gz": gzip.compress(
            "".join(f"{line} </s>\n" for line in _utterances(200, "lm")).encode()
        )
    }
    for part, count in [("train", 120), ("dev", 6), ("test", 8)]:
        utterances = _utterances(count, part)
        members[f"TEDLIUM_release2/{part}/sph/Talk_2010.sph"], spans = _recording(utterances, "NIST")
        rows = [
            f"Talk_2010 1 s {start:.2f} {start + length:.2f} <o,f0,male> <sil> {text}(2)\n"
            for text, (start, length) in zip(utterances, spans, strict=True)
        ]
        gap = "Talk_2010 1 inter_segment_gap 0 0.1 <o,,unknown> ignore_time_segment_in_scoring\n"
        members[f"TEDLIUM_release2/{part}/stm/Talk_2010.stm"] = gap + "".join(rows)
    return members


def iwslt_segments(name):
    return {talk: _utterances(4, name + talk) for talk in ("20", "3")}


def _iwslt(name):
    """Two talks, each with four audio segments and two reference sentences."""
    top, members, items, sentences = f"IWSLT.{name}", {}, [], {}
    for talk, utterances in iwslt_segments(name).items():
        wav = f"en.{name}.talkid{talk}.wav"
        members[f"{top}/wavs/{wav}"], spans = _recording(utterances, "WAV")
        items += [{"wav": f"/their/disk/{wav}", "offset": start, "duration": length} for start, length in spans]
        sentences[talk] = [" ".join(each).capitalize() + "." for each in (utterances[:3], utterances[3:])]
    return members | {
        f"{top}/FILE_ORDER": "".join(f"en.{name}.talkid{talk}\n" for talk in sentences),
        f"{top}/test-db.yaml": yaml.dump(items, default_flow_style=None),
        f"{top}/IWSLT.TED.{name}.en-de.en.xml": _markup(sentences),
        f"{top}/IWSLT.TED.{name}.en-de.de.xml": _markup(
            {talk: ["Wir sehen das Buch.", "Er kauft es."] for talk in sentences}
        ),
    }


def _irvine(languages):
    rows = [
        [english, "", *[name] * len(languages)][: 2 + len(languages) - index % 2]
        for index, (name, english) in enumerate(invented_names(60))
    ]
    return "".join("\t".join(row) + "\n" for row in [["en", "no", *languages], *rows]).encode()


def serve(web, folder):
    """Put the miniatures on the server, and return the environment whose registry points at them alone."""
    registry = load_registry()
    archives = {
        "europarl-v7": _plain("training/europarl-v7.de-en", 30) | {"training/europarl-v7.fr-en.fr": "unwanted"},
        "commoncrawl": _plain("commoncrawl.de-en", 30),
        "news-commentary-v9": _plain("training/news-commentary-v9.de-en", 30, "A lone\rreturn.\n"),
        "newstest2013": _newstest("dev", "newstest2013-src.en.sgm", "newstest2013-src.de.sgm"),
        "newstest2014": _newstest("test", "newstest2014-deen-src.en.sgm", "newstest2014-deen-ref.de.sgm"),
        "iwslt17": _plain("en-de/train.tags.en-de", 30, '<doc docid="1">\n<url>u</url>\n<talkid>1</talkid>\n'),
        "tedlium2": _tedlium(),
        "iwslt-tst2013": _iwslt("tst2013"),
        "iwslt-tst2015": _iwslt("tst2015"),
    }
    files = {name: archive(members) for name, members in archives.items()} | {
        "irvine": _irvine(registry["irvine"].languages)
    }
    overrides = {}
    for name, corpus in registry.items():
        if corpus.files:
            path = f"{name}/{corpus.files[0].names()[0]}"
            overrides[name] = {"files": [{"urls": [f"{web.url}/{path}"]}]}
            write(web.folder / path, files.get(name, b""))
    return {"ORCHESTRATOR_CORPORA": str(write(folder / "corpora.yaml", yaml.dump(overrides)))}
