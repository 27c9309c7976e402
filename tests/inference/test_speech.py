"""Hub models, and recordings into subtitles."""

import subprocess

import numpy as np
import pysubs2
import pytest
import soundfile
from helpers import SENTENCES, cli, write

import orchestrator
from orchestrator.corpora.registered import phrasebook
from orchestrator.corpora.speech.audio import Recording
from orchestrator.inference.speech.finding import find_stretches
from orchestrator.text.tokenizing.tokenizers import Subwords
from orchestrator.text.written import as_written

pytestmark = pytest.mark.toolkits

WHISPER, T5 = "openai/whisper-tiny", "google-t5/t5-small"


def test_a_recording_becomes_german_subtitles(spoken, tmp_path):
    samples, rate = soundfile.read(spoken)
    soundfile.write(tmp_path / "right side.flac", np.stack([0 * samples, samples], axis=1), rate)
    soundfile.write(tmp_path / "silence.wav", np.zeros(80_000), 16000)
    files = [write(tmp_path / "broken.mp3", "not audio"), tmp_path / "right side.flac", tmp_path / "silence.wav"]
    done = cli("speech", *files, "--asr", WHISPER, "--mt", T5, "--format", "srt", "--out", tmp_path / "out", fails=True)
    assert "broken.mp3: is not readable audio" in done.stderr and "1 of 3 files" in done.stderr
    cues = pysubs2.load(str(tmp_path / "out/right side.srt"))
    assert [cue.start / 1000 for cue in cues] == pytest.approx([1, 6, 11], abs=1)
    assert all(word in cue.text for word, cue in zip(["Wetter", "Auto", "treffen"], cues, strict=True))
    assert (tmp_path / "out/silence.srt").read_text().strip() == ""


def test_plain_text_keeps_one_line_for_each_file(spoken, tmp_path):
    missing, heard = cli("speech", tmp_path / "missing.wav", spoken, "--asr", WHISPER, fails=True).stdout.splitlines()
    assert missing == ""
    assert orchestrator.score("wer", [heard], [" ".join(SENTENCES)], lowercase=True, tokenize="13a").value < 15


def test_speech_is_found_once_across_windows(spoken, tmp_path):
    samples, rate = soundfile.read(spoken)
    soundfile.write(tmp_path / "long.wav", np.concatenate([np.zeros(rate), np.tile(samples, 17)]), rate)
    stretches = find_stretches(Recording(tmp_path / "long.wav"), longest=15, shortest_pause=0.5, margin=0.25)
    starts = [stretch.onset for stretch in stretches]
    assert starts == pytest.approx([16 * repeat + second for repeat in range(17) for second in (2, 7, 12)], abs=0.5)


def test_t5_translates_line_for_line(toolkit_python):
    done = cli("translate", "--model", T5, stdin="The house is small. The garden is big.\n\nI like 寿司.\n")
    paragraph, empty, _ = done.stdout.splitlines()
    assert ("Haus" in paragraph, "Garten" in paragraph, empty) == (True, True, "")
    assert "'寿'" in done.stderr
    assert "not a transliteration model" in cli("transliterate", "--model", T5, fails=True).stderr


MARIAN = """
import json, sys, torch, transformers, sentencepiece
pieces = sentencepiece.SentencePieceProcessor(model_file="source.spm")
tokens = ["</s>", "<unk>", *(pieces.id_to_piece(n) for n in range(3, len(pieces))), "<pad>"]
json.dump({token: n for n, token in enumerate(tokens)}, open("vocab.json", "w"))
tokenizer, pad = transformers.MarianTokenizer("source.spm", "source.spm", "vocab.json"), len(tokens) - 1
torch.manual_seed(1)
model = transformers.MarianMTModel(transformers.MarianConfig(
    vocab_size=len(tokens), d_model=32, encoder_layers=1, decoder_layers=1, encoder_ffn_dim=32, decoder_ffn_dim=32,
    encoder_attention_heads=2, decoder_attention_heads=2, pad_token_id=pad, decoder_start_token_id=pad,
    eos_token_id=0, dropout=0.0, scale_embedding=True))
batch = tokenizer(sys.argv[1::2], text_target=sys.argv[2::2], padding=True, return_tensors="pt")
batch["labels"][batch["labels"] == pad] = -100
optimizer = torch.optim.Adam(model.parameters(), 0.005)
for _ in range(150):
    model(**batch).loss.backward()
    optimizer.step(), optimizer.zero_grad()
    model.get_input_embeddings().weight.data[pad] = 0  # as in opus-mt, whose decoder starts from zeros
model.save_pretrained("model"), tokenizer.save_pretrained("model")
"""


def test_a_marian_model(tmp_path, toolkit_python, monkeypatch):
    """A tiny one in opus-mt's layout, which knows three sentences by heart."""
    monkeypatch.setenv("ORCHESTRATOR_TOOLKIT_PYTHON", str(toolkit_python))
    monkeypatch.setenv("ORCHESTRATOR_CACHE", str(tmp_path / "cache"))
    texts = [text for pair in phrasebook.sentences("train", 3) for text in pair[:2]]
    Subwords.learn(texts, 80, tmp_path / "source.spm")
    subprocess.run([toolkit_python, "-c", MARIAN, *texts], cwd=tmp_path, check=True)
    assert orchestrator.load_model(tmp_path / "model").translate(texts[::2]) == texts[1::2]
    monkeypatch.setenv("ORCHESTRATOR_TOOLKIT_PYTHON", "/missing")  # converted once
    assert orchestrator.load_model(tmp_path / "model").translate([""]) == [""]


def test_bare_words_are_dressed_for_a_hub_model():
    assert [as_written(text, "en") for text in ("i think i'd go", "why not")] == ["I think I'd go.", "Why not?"]
