"""Decoding with OpenNMT-py's own search, for one model or an ensemble, with its faults mended."""

import os
import re
from functools import partial
from typing import Any

import onmt.bin.translate
import onmt.model_builder
import torch
from for_all import support
from onmt.constants import CorpusTask
from onmt.decoders import ensemble
from onmt.decoders.decoder import RNNDecoderBase
from onmt.inputters import dynamic_iterator
from onmt.transforms import get_transforms_cls
from onmt.translate import GNMTGlobalScorer, Translator

_FORBIDDEN = -65504.0  # what OpenNMT-py itself gives a token that must not come next


def forbid_repeats(prefixes: Any, log_probs: Any, size: int) -> Any:
    """log_probs, less the tokens that would repeat a run of `size` tokens of their row's prefix.

    OpenNMT-py's block_ngram_repeat does nothing when it samples, and in a beam it applies one sentence's
    n-grams to another once a sentence of the batch has ended.
    """
    length = prefixes.size(1)
    if length < size:
        return log_probs
    runs = prefixes.unfold(1, size, 1)
    rows, places = (runs[:, :, :-1] == prefixes[:, None, length - size + 1 :]).all(2).nonzero(as_tuple=True)
    log_probs[rows, runs[rows, places, -1]] = _FORBIDDEN
    return log_probs.log_softmax(1)  # as CTranslate2 does


class Searcher:
    """Decodes lines of tokens with a model in memory. `opt` holds the options of onmt_translate."""

    def __init__(self, opt: Any, model: Any, vocabs: dict[str, Any], model_opt: Any) -> None:
        checks = onmt.utils.parse.ArgumentParser
        checks.validate_translate_opts(opt)
        checks._get_all_transform_translate(opt)
        checks._validate_transforms_opts(opt)
        if opt.length_penalty == "none":  # each request has its own exponent, and 0 is no penalty
            opt.length_penalty = "avg"
        self._opt, self._no_repeat_ngram, self._never_drawn = opt, 0, list[int]()
        unused_output = open(os.devnull, "w")  # noqa: SIM115
        self._translator = translator = Translator.from_opt(
            model, vocabs, opt, model_opt, GNMTGlobalScorer.from_opt(opt), unused_output, report_score=False
        )
        translator._translate_batch_with_strategy = partial(self._search, translator._translate_batch_with_strategy)

    def _search(self, search: Any, batch: dict[str, Any], strategy: Any) -> dict[str, Any]:
        """One batch, with total log probabilities in place of the scores that ranked it."""
        if size := self._no_repeat_ngram:
            advance = strategy.advance
            strategy.advance = lambda log_probs, attention: advance(
                forbid_repeats(strategy.alive_seq[:, 1:], log_probs, size), attention
            )
        if self._never_drawn:  # it would draw its own start and padding tokens
            draw, ids = strategy.advance, torch.tensor(self._never_drawn, device=batch["src"].device)
            strategy.advance = lambda log_probs, attention: draw(
                log_probs.index_fill(1, ids, _FORBIDDEN).log_softmax(1), attention
            )
        results, scorer = search(batch, strategy), strategy.global_scorer
        temperature = getattr(strategy, "sampling_temp", 1.0) or 1.0
        results["scores"] = [
            [
                torch.as_tensor(score) * scorer.length_penalty(len(ids) + 1, alpha=scorer.alpha) * temperature
                for score, ids in zip(scores, candidates, strict=True)
            ]
            for scores, candidates in zip(results["scores"], results["predictions"], strict=True)
        ]
        vars(strategy).pop("advance", None)  # a cycle would hold the batch's memory
        return results

    def answer(self, request: dict[str, Any]) -> list[list[tuple[str, float]]]:
        """Each of request["lines"]' candidates with their scores. The other keys are those of decoders.Search."""
        opt, translator, lines = self._opt, self._translator, request["lines"]
        if not lines:
            return []
        translator.n_best = request.get("n_best", 1)
        translator.max_length = request.get("max_length", opt.max_length)
        translator.global_scorer.alpha = request.get("length_penalty", 0.0)
        self._no_repeat_ngram = request.get("no_repeat_ngram", 0)
        self._never_drawn = []
        if top_k := request.get("sampling_top_k"):
            special, tokens = re.compile(request.get("never_drawn", "")), translator.vocabs["tgt"].ids_to_tokens
            self._never_drawn = [
                id_ for id_, token in enumerate(tokens) if special.fullmatch(token) and token != "</s>"
            ]
            torch.manual_seed(request["seed"])
            translator.beam_size = translator.n_best
            translator.sample_from_topk = min(top_k, len(translator.vocabs["tgt"]))
            translator.random_sampling_temp = request["temperature"]
        else:
            translator.beam_size = max(request.get("beam_size", opt.beam_size), translator.n_best)
            translator.sample_from_topk = opt.random_sampling_topk
            translator.random_sampling_temp = opt.random_sampling_temp
        batches = dynamic_iterator.build_dynamic_dataset_iter(
            opt,
            get_transforms_cls(opt._all_transform),
            translator.vocabs,
            copy=translator.copy_attn,
            task=CorpusTask.INFER,
            src=lines,
            device_id=opt.gpu,
        )
        scores, texts = translator._translate(batches, batches.transforms)
        return [list(zip(found, map(float, totals), strict=True)) for found, totals in zip(texts, scores, strict=True)]


def _attention_batch_first(_decoder: Any, _inputs: Any, output: tuple[Any, dict[str, Any]]) -> Any:
    """An LSTM gives a step's attention as (1, batch, source). The search and a Transformer have the batch first."""
    states, attentions = output
    return states, {kind: weights.reshape(-1, 1, weights.size(-1)) for kind, weights in attentions.items()}


def load_searcher(opt: Any) -> Searcher:
    """For the checkpoints in opt.models. OpenNMT-py would compare an ensemble's source vocabularies only."""
    members = [onmt.model_builder.load_test_model(opt, opt.gpu, model_path=path) for path in opt.models]
    vocabs, model, model_opt = members[0]
    for path, (own, member, _) in zip(opt.models, members, strict=True):
        if isinstance(member.decoder, RNNDecoderBase):
            member.decoder.register_forward_hook(_attention_batch_first)
        if any(own[side].ids_to_tokens != vocabs[side].ids_to_tokens for side in ("src", "tgt")):
            raise support.Failure(
                f"{path} has another vocabulary than {opt.models[0]}, so they cannot decode together. "
                "Train an ensemble's members with text.vocabulary_from."
            )
    if len(members) > 1:
        models = [member for _, member, _ in members]
        if opt.avg_raw_probs:  # it takes the members' logits for log probabilities
            for member in models:
                member.generator.register_forward_hook(lambda _module, _inputs, logits: logits.log_softmax(-1))
        model = ensemble.EnsembleModel(models, opt.avg_raw_probs)
    return Searcher(opt, model, vocabs, model_opt)
