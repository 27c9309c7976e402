"""Which languages a hub translator knows, and the tokens by which it is told them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_mapping
from orchestrator.messages import some
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language_code, language_name, same_language
from orchestrator.toolkits.hub import hub_cache

# M2M-100's __de__, NLLB's deu_Latn, a multilingual Marian model's >>deu<<, and MADLAD's <2de>.
_TOKEN = re.compile(r"__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}|>>[a-z]{2,3}(?:_\w+)?<<|<2[a-z]{2,3}(?:_\w+)?>")
_FRAME = "_<>2"
_OWN_CODES = {"pob": "pt_br", "ns": "nso"}  # of OPUS and of M2M-100; in ISO 639 they mean something else, or nothing
_FILES_WITH_TOKENS = {
    "marian": ["vocab.json"],
    "m2m_100": ["special_tokens_map.json", "tokenizer_config.json"],
    "t5": ["tokenizer.json"],
}
_T5_TASK = re.compile(r"translation_(\w+?)_to_(\w+)")
_ANY_LANGUAGE = "mul"
# A family of varieties, and the one that is written as its standard.
_STANDARD_VARIETY = {
    **{"ara": "arb", "aym": "ayr", "aze": "azj", "din": "dik", "fas": "pes", "fil": "tgl", "ful": "fuv"},
    **{"kau": "knc", "kur": "kmr", "lav": "lvs", "mlg": "plt", "mon": "khk", "msa": "zsm", "nep": "npi"},
    **{"nor": "nob", "ori": "ory", "orm": "gaz", "pus": "pbt", "que": "quy", "sqi": "als", "swa": "swh"},
    **{"uzb": "uzn", "yid": "ydd", "zho": "cmn"},
}
_VARIETIES = [*_STANDARD_VARIETY.items(), *(("hbs", each) for each in ("bos", "cnr", "hrv", "srp"))]
_SCRIPT_OF_REGION = {"tw": "hant", "hk": "hant", "mo": "hant", "cn": "hans", "sg": "hans"}
_USUAL_SCRIPT = "hans"  # of the one language whose two scripts have a common default


class _Code(NamedTuple):
    base: str
    variant: str  # a script or a region, in lower case


def _parsed(code: str) -> _Code:
    bare = code.strip(_FRAME).lower()
    base, *rest = re.split("[-_]", _OWN_CODES.get(bare, bare))
    return _Code(base, rest[0] if rest else "")


def _is_variety(family: str, variety: str) -> bool:
    return any(same_language(family, one) and same_language(variety, other) for one, other in _VARIETIES)


def language_tokens(vocabulary: Iterable[str]) -> list[str]:
    return [token for token in vocabulary if _TOKEN.fullmatch(token)]


def token_for(language: str, tokens: Sequence[str]) -> str | None:
    """The one of a model's language tokens that stands for a code, such as ayr_Latn for `aym`."""
    base, variant = _parsed(language)
    codes = {token: _parsed(token) for token in tokens}
    alike = [token for token, code in codes.items() if same_language(code.base, base)]
    found = sorted(alike, key=lambda token: codes[token].base != base) or [
        token for token, code in codes.items() if _is_variety(base, code.base) or _is_variety(code.base, base)
    ]
    for wanted in (variant or _USUAL_SCRIPT, _SCRIPT_OF_REGION.get(variant), ""):
        if exact := [token for token in found if codes[token].variant == wanted]:
            return exact[0]
    if len(variant) == 4 or not found:  # it has no token, or none for that script
        return None
    usual = [token for token in found if len(found) == 1 or codes[token].variant == _USUAL_SCRIPT]
    if not usual:
        raise OrchestratorError(f"The model writes '{language}' in several ways. Name one: {', '.join(found)}.")
    return usual[0]


def quoted(language: str) -> str:
    """Such as 'de' (German)."""
    name = language_name(language)
    return f"'{language}'" if name == language else f"'{language}' ({name})"


def missing_token(language: str, tokens: Sequence[str]) -> str:
    """The end of a sentence about a model."""
    known = some([token.strip(_FRAME) for token in tokens], 12)
    return f"has no token for the language {quoted(language)}. It knows {known}."


def _settings(model: str, name: str) -> dict[str, object]:
    path = hub_cache.small_file(model, name)
    return read_mapping(path) if path else {}


def _listed_tokens(model: str, family: str) -> list[str]:
    paths = (hub_cache.small_file(model, name) for name in _FILES_WITH_TOKENS.get(family, ()))
    texts = [path.read_text(encoding="utf-8") for path in paths if path]
    listed = re.compile(f'(?<!_lang": )"({_TOKEN.pattern})"')  # `src_lang` is only the language last used
    tokens = dict.fromkeys(token for text in texts for token in listed.findall(text))
    return [token for token in tokens if family != "t5" or token.startswith("<2")]  # of T5's kind, only MADLAD has any


def marian_languages(model: str) -> tuple[str | None, str | None]:
    """A Marian model's source and target. None is a group of languages, an unstated one, or of another family."""
    settings = _settings(model, "tokenizer_config.json") if hub_cache.family_of(model) == "marian" else {}
    codes = (str(settings.get(key) or _ANY_LANGUAGE) for key in ("source_lang", "target_lang"))
    source, target = (code if code != _ANY_LANGUAGE and language_code(code) else None for code in codes)
    return source, target


def _t5_directions(model: str) -> list[Direction]:
    tasks = _settings(model, "config.json").get("task_specific_params")
    matches = map(_T5_TASK.fullmatch, tasks if isinstance(tasks, dict) else ())
    return [Direction(match[1], match[2]) for match in matches if match]


def _covers(own: str | None, asked: str) -> bool:
    return own is None or token_for(_parsed(asked).base, [_parsed(own).base]) is not None


def obstacle(model: str, direction: Direction) -> str | None:
    """Why a hub model cannot translate this way as it is. Only its small files are fetched for the answer."""
    family = hub_cache.family_of(model)
    if family == "t5" and (known := _t5_directions(model)):
        is_known = any(all(map(same_language, each, direction)) for each in known)
        return None if is_known else f"{model} translates {', '.join(map(str, known))}, not {direction}."
    tokens, (source, target) = _listed_tokens(model, family), marian_languages(model)
    if not _covers(source, direction.source) or not (tokens or _covers(target, direction.target)):
        own = Direction(source or "several languages", target or "several languages")
        return f"{model} translates {own}, not {direction}."
    told = direction if family == "m2m_100" else [direction.target]
    lacking = [language for language in told if tokens and not token_for(language, tokens)]
    return f"{model} {missing_token(lacking[0], tokens)}" if lacking else None


def directions(model: str) -> list[Direction]:
    """Those that a hub model's files name. A code has its script only where the model has several."""
    family = hub_cache.family_of(model)
    if family == "t5" and (known := _t5_directions(model)):
        return known
    tokens = [token.strip("_<>").removeprefix("2") for token in _listed_tokens(model, family)]
    short = [language_code(_parsed(token).base) or _parsed(token).base for token in tokens]
    codes = [
        "-".join([code, *token.split("_")[1:2]]) if short.count(code) > 1 else code
        for code, token in zip(short, tokens, strict=True)
    ]
    source, target = marian_languages(model)
    sources = [language_code(source) or source] if source else [] if family == "marian" else codes
    targets = codes or ([language_code(target) or target] if target else [])
    return [Direction(one, other) for one in sources for other in targets if one != other]
