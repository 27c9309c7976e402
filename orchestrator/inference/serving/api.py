"""The requests of LibreTranslate's API, and their answers."""

import hmac
import threading
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.serving.batching import Batcher
from orchestrator.inference.texts import translated_texts
from orchestrator.messages import log
from orchestrator.text.direction import Direction
from orchestrator.text.languages import language_code, language_name, same_language
from orchestrator.toolkits.decoding.line_translator import Oddities

MAX_CHARACTERS, MAX_TEXTS, MAX_ALTERNATIVES = 50_000, 1000, 10
MAX_BODY_BYTES = 1_000_000


def _fields(key: str | None) -> Mapping[str, Any]:
    fields: Any = request.get_json(silent=True) if request.is_json else request.values.to_dict()
    if not isinstance(fields, dict):
        abort(400, "Invalid JSON format")
    if not request.is_json and len(several := request.values.getlist("q")) > 1:
        fields["q"] = several
    if key and not fields.get("api_key"):
        abort(400, "Please contact the server operator to get an API key")
    if key and not hmac.compare_digest(str(fields["api_key"]).encode(errors="replace"), key.encode()):
        abort(403, "Invalid API key")
    return fields


def _required(fields: Mapping[str, Any], name: str) -> Any:
    return fields.get(name) or abort(400, f"Invalid request: missing {name} parameter")


def _texts(q: Any) -> list[str]:
    texts = q if isinstance(q, list) else [q]
    if not all(isinstance(text, str) for text in texts):
        abort(400, "Invalid request: q parameter must be a text or a list of texts")
    for size, limit in ((len(texts), MAX_TEXTS), (sum(map(len, texts)), MAX_CHARACTERS)):
        if size > limit:
            abort(400, f"Invalid request: request ({size}) exceeds text limit ({limit})")
    return [text.encode(errors="replace").decode() for text in texts]  # JSON can hold half a surrogate pair


def _alternatives(fields: Mapping[str, Any]) -> int:
    try:
        count = max(0, int(fields.get("alternatives") or 0))
    except (OverflowError, TypeError, ValueError):
        abort(400, "Invalid request: alternatives parameter is not a number")
    if count > MAX_ALTERNATIVES:
        abort(400, f"Invalid request: alternatives parameter must be <= {MAX_ALTERNATIVES}")
    return count


def _known(code: object, codes: list[str]) -> str | None:
    alike = (each for each in codes if same_language(each, str(code)[:40]))
    return str(code) if code in codes else next(alike, None)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _detected(texts: list[str], codes: list[str]) -> dict[str, Any]:
    """The likeliest of these languages. Its confidence is in percent, and among all the languages that are known."""
    chances = dict(_identifier().rank(" ".join(texts)))
    best = max(codes, key=lambda code: chances.get(language_code(code), 0))
    return {"confidence": round(100 * float(chances.get(language_code(best), 0)), 1), "language": best}


def _direction(targets: dict[str, list[str]], source: object, target: object) -> Direction:
    ours, theirs = (_known(code, [*targets]) or abort(400, f"{code} is not supported") for code in (source, target))
    if not (into := _known(target, targets[ours])) and not same_language(ours, theirs):
        names = [f"{language_name(code)} ({code})" for code in (theirs, ours)]
        abort(400, "{} is not available as a target language from {}".format(*names))
    return Direction(ours, into or ours)


def _failure(error: Exception) -> tuple[dict[str, str], int]:
    if isinstance(error, HTTPException):
        return {"error": str(error.description)}, error.code or 500
    log.warning(f"A request failed: {error!r}")
    return {"error": "Cannot translate text. The server's log has the cause."}, 500


def application(directions: Collection[Direction], open_: Callable[[Direction], Safeguarded], key: str | None) -> Flask:
    """The translator of a direction is opened at the first request for it."""
    app, batcher, opening, opened = Flask(__name__, static_folder=None), Batcher(), threading.Lock(), cache(open_)
    app.config["MAX_FORM_MEMORY_SIZE"] = MAX_BODY_BYTES
    app.register_error_handler(Exception, _failure)
    targets: dict[str, list[str]] = {code: [] for direction in directions for code in direction}
    for source, target in directions:
        targets[source].append(target)

    @app.get("/languages")
    def languages() -> list[dict[str, Any]]:
        return [{"code": code, "name": language_name(code), "targets": into} for code, into in targets.items()]

    @app.get("/frontend/settings")
    def settings() -> dict[str, Any]:
        return {"charLimit": MAX_CHARACTERS, "apiKeys": bool(key), "keyRequired": bool(key), "suggestions": False}

    @app.post("/detect")
    def detect() -> list[dict[str, Any]]:
        return [_detected(_texts(_required(_fields(key), "q")), list(targets))]

    @app.post("/translate", strict_slashes=False)
    def translate() -> dict[str, Any]:
        fields = _fields(key)
        q, source, target = (_required(fields, name) for name in ("q", "source", "target"))
        texts, n_best, form = _texts(q), 1 + _alternatives(fields), fields.get("format") or "text"
        if form not in ("text", "html"):
            abort(400, f"{form} format is not supported")
        answer: dict[str, list[Any]] = {}
        if source == "auto":
            able = [code for code, into in targets.items() if _known(target, into)]
            detected = _detected(texts, able or list(targets))
            source, answer["detectedLanguage"] = detected["language"], [detected] * len(texts)
        direction, found = _direction(targets, source, target), [[text] for text in texts]
        if direction.source != direction.target:
            with opening:
                model = opened(direction)
            work = partial(model.translate, oddities=Oddities(), n_best=n_best, ask=partial(batcher.answers, model))
            candidates = translated_texts(list(enumerate(texts)), work, n_best, is_html=form == "html")
            found = [list(dict.fromkeys(each.text for each in some)) for some in candidates]
        answer["translatedText"] = [best for best, *_ in found]
        if n_best > 1:
            answer["alternatives"] = [others for _, *others in found]
        return answer if isinstance(q, list) else {name: only for name, (only,) in answer.items()}

    return app
