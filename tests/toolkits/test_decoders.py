"""A search means the same in both engines, on a model that has half learned its task."""

import math
from collections import Counter
from dataclasses import replace

import ctranslate2
import pytest

from orchestrator.toolkits.decoding.consensus import ConsensusDecoder
from orchestrator.toolkits.decoding.decoders import CTranslate2Decoder, OpenNmtDecoder, Search
from orchestrator.toolkits.launch import Launched
from testbed.tiny_opennmt import pairs, write_decode_config, write_task

pytestmark = pytest.mark.toolkits

INPUTS = [source for source, _ in pairs(40, 3)]
BEAM = Search(beam_size=4, max_length=12, n_best=3)
SAMPLING = replace(BEAM, sampling_top_k=1000, temperature=1.5)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, toolkit_python):
    folder = tmp_path_factory.mktemp("decoders")
    write_task(folder, train_steps=150, valid_steps=150, save_checkpoint_steps=150)
    Launched("opennmt", ["train", "train.yaml", "--convert"], folder=folder).wait()
    return folder


@pytest.fixture(scope="module")
def decoders(folder):
    write_decode_config(folder / "decode.yaml", ["model.pt"])
    launched = Launched("opennmt", ["decode", "decode.yaml"], folder=folder)
    yield {"ctranslate2": CTranslate2Decoder(folder / "ctranslate2", threads=2), "opennmt": OpenNmtDecoder(launched)}
    launched.close()


@pytest.fixture(params=["ctranslate2", "opennmt"])
def decoder(request, decoders):
    return decoders[request.param]


def best(found):
    return [candidates[0].tokens for candidates in found]


@pytest.mark.parametrize(
    "search",
    [
        BEAM,
        replace(BEAM, length_penalty=1.0),
        replace(BEAM, length_penalty=0.6, max_length=3),
        replace(BEAM, beam_size=1, n_best=1, length_penalty=1.0),
        replace(SAMPLING, length_penalty=1.0),
    ],
)
def test_a_score_is_the_total_log_probability(folder, decoder, search):
    scorer = ctranslate2.Translator(str(folder / "ctranslate2"))
    for source, candidates in zip(INPUTS, decoder.search(INPUTS, search), strict=True):
        assert len(candidates) == search.n_best
        for tokens, score, _ in candidates:
            if tokens and not {"<s>", "<blank>"} & set(tokens):
                log_probs = scorer.score_batch([source], [tokens])[0].log_probs
                # CTranslate2 shares out the small probability of an empty output, and sampling that of special tokens.
                room = 0.3 if search.sampling_top_k else 0.05
                assert score == pytest.approx(sum(log_probs[: search.max_length]), abs=room)
            assert len(tokens) <= search.max_length


@pytest.mark.parametrize("changes", [{}, {"length_penalty": 0.6}, {"no_repeat_ngram": 1}, {"sampling_top_k": 1}])
def test_the_engines_agree(decoders, changes):
    fast, stock = (decoder.search(INPUTS, replace(BEAM, **changes)) for decoder in decoders.values())
    same = [(one[0], other[0]) for one, other in zip(fast, stock, strict=True) if one[0].tokens == other[0].tokens]
    assert len(same) >= 0.9 * len(INPUTS)
    assert all(one.score == pytest.approx(other.score, abs=0.05) for one, other in same)


def test_a_length_penalty_chooses_from_the_whole_beam(decoder):
    search = replace(BEAM, length_penalty=5)
    alone = decoder.search(INPUTS, replace(search, n_best=1))
    assert {len(candidates) for candidates in alone} == {1}
    assert best(alone) == best(decoder.search(INPUTS, replace(search, n_best=search.beam_size)))


def test_a_length_penalty_favours_longer_output(decoder):
    short, long = (best(decoder.search(INPUTS, replace(BEAM, length_penalty=penalty))) for penalty in (0, 5))
    assert sum(map(len, long)) > sum(map(len, short))


@pytest.mark.parametrize("search", [BEAM, SAMPLING])
@pytest.mark.parametrize("size", [1, 2])
def test_no_ngram_repeats(decoder, search, size):
    inputs = [*INPUTS, *([f"s{n}", f"s{n + 1}"] * 3 for n in range(11))]

    def repeating(found):
        outputs = [tokens for candidates in found for tokens, *_ in candidates]
        runs = [[tuple(each[at : at + size]) for at in range(len(each) - size + 1)] for each in outputs]
        return sum(len(set(each)) < len(each) for each in runs)

    assert repeating(decoder.search(inputs, search)) > 0
    assert repeating(decoder.search(inputs, replace(search, no_repeat_ngram=size))) == 0


def test_samples_follow_from_the_seed(decoder):
    first, other, again = (decoder.search(INPUTS * 4, replace(SAMPLING, seed=seed)) for seed in (1, 2, 1))
    assert first == again and best(first) != best(other)


def test_consensus_gives_a_line_the_same_output_among_any_lines(decoder):
    def found(inputs):
        return ConsensusDecoder(decoder, 8, " ".join).search(inputs, replace(BEAM, n_best=8))

    together = found(INPUTS[:12])
    assert sum(len(candidates) > 1 for candidates in together) >= 3
    assert found(INPUTS[11:3:-1]) == together[:3:-1] and found(INPUTS[5:6]) == together[5:6]


def test_a_beam_gives_a_line_the_same_output_among_any_lines(decoder):
    assert best(decoder.search(INPUTS, BEAM))[:8] == [best(decoder.search([each], BEAM))[0] for each in INPUTS[:8]]


def test_no_special_token_is_drawn(decoder):
    found = decoder.search(INPUTS * 3, replace(SAMPLING, temperature=10))
    drawn = {token for candidates in found for each in candidates for token in each.tokens}
    assert drawn == {f"{side}{number}" for side in "st" for number in range(12)}


def test_samples_follow_the_model_and_the_temperature(decoder):
    def drawn(**changes):
        search = Search(beam_size=1, max_length=1, sampling_top_k=2, **changes)
        found = [candidates[0] for candidates in decoder.search([["s1", "s2", "s3"]] * 2000, search)]
        return Counter(each.tokens[0] for each in found), {each.tokens[0]: each.score for each in found}

    for temperature in (2.0, 6.0):
        counts, scores = drawn(temperature=temperature)
        weights = {token: math.exp(score / temperature) for token, score in scores.items()}
        assert len(counts) == 2
        for token, count in counts.items():
            assert count / 2000 == pytest.approx(weights[token] / sum(weights.values()), abs=0.04)


def test_no_inputs_give_no_outputs(decoder):
    assert decoder.search([], BEAM) == decoder.search([], SAMPLING) == []


def test_a_beam_wider_than_the_choices_gives_only_real_candidates(decoder):
    (candidates,) = decoder.search(INPUTS[:1], Search(beam_size=40, max_length=1, n_best=40))
    assert sum(math.exp(score) for _, score, _ in candidates) == pytest.approx(1, abs=0.01)
    assert len({tuple(tokens) for tokens, *_ in candidates}) == len(candidates) < 40
