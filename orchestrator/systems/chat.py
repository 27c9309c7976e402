"""A chat model behind the OpenAI chat API, as vLLM, Ollama and llama.cpp serve it."""

import os
import re
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, field_validator

from orchestrator.engine.answers import AnswerLog
from orchestrator.engine.store import Store
from orchestrator.engine.worker import Job
from orchestrator.errors import OrchestratorError
from orchestrator.files import write_json
from orchestrator.specs.routes import TRANSLATION, TRANSLITERATION, Route
from orchestrator.specs.systems import SystemSpec
from orchestrator.systems.kind import Demands, Kind, Model, ModelPlace, Seed, Setup
from orchestrator.text.languages import language_name, same_language
from orchestrator.text.lines import clean
from orchestrator.text.tokenizing.codec import Codec, Tokens
from orchestrator.text.tokenizing.whole_lines import WholeLines
from orchestrator.toolkits.decoding.decoders import Candidate, Search
from orchestrator.toolkits.decoding.line_translator import LineTranslator

if TYPE_CHECKING:
    import openai

KEY_VARIABLE = "OPENAI_API_KEY"
CUT_OFF, REFUSED, SEVERAL_LINES = "answer cut off", "answer refused", "answer in several lines"
# Answers are kept by their prompt, so a change to these makes every user pay again.
_PROMPTS = {
    TRANSLATION: "Translate this text from {source} into {target}. Answer with the translation alone.\n\n{text}",
    TRANSLITERATION: "Write this {source} name as it is spelled in {target}. Answer with the name alone.\n\n{text}",
}
_SEARCH = Search(beam_size=1, max_length=2)  # an answer is one token
_THOUGHTS = re.compile(r"\A.*</think>|\A\s*<think>.*", re.DOTALL)
_DECLINES = re.compile(
    r"(?:(?:I['’]m sorry|I am sorry|Sorry|I apologi[sz]e)[,.]? (?:but )?)?"
    r"I(?: can['’]t| cannot| won['’]t|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:assist|comply|fulfil|help|provide|transl)"
)
_OF_THE_TASK = re.compile(r"transl|request|assist with that")
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt")
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)")


class ChatSpec(SystemSpec):
    type: Literal["chat"]
    endpoint: str = Field(description="The address of a server with the OpenAI chat API, which mostly ends in `/v1`.")
    llm: Annotated[str, Field(min_length=1)] = Field(description="The model, as that server names it.")
    prompt: str | None = Field(
        default=None,
        description="What the model is asked. `{source}` and `{target}` become the languages' names, and `{text}` the "
        "line. Without `{text}`, the line follows the prompt.",
    )
    temperature: NonNegativeFloat | None = Field(default=0.0, description="With `null`, the server chooses it.")
    max_tokens: PositiveInt | None = Field(
        default=1024, description="The longest answer, with any reasoning. With `null`, the server chooses it."
    )
    request: dict[str, Any] = Field(
        default_factory=dict, description="Further fields of each request, such as `reasoning_effort`."
    )
    parallel: Annotated[int, Field(ge=1, le=512)] = Field(default=8, description="Lines that are asked for at a time.")
    retries: NonNegativeInt = Field(default=6, description="How often a request is repeated if the server is busy.")

    @field_validator("endpoint")
    @classmethod
    def _is_a_plain_address(cls, endpoint: str) -> str:
        """The messages do not repeat it, since it may hold a password."""
        if set(endpoint) & set("@?#"):
            raise ValueError(
                "'endpoint' is stored with the results, so it takes no user name, password or query. "
                f"Put the key in {KEY_VARIABLE}."
            )
        if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?(?:/\S*)?", endpoint.strip()):
            raise ValueError("'endpoint' must be a whole address, such as http://localhost:8080/v1.")
        return endpoint.strip().rstrip("/").removesuffix("/chat/completions")

    @field_validator("request")
    @classmethod
    def _adds_only(cls, request: dict[str, Any]) -> dict[str, Any]:
        if taken := {"model", "messages", "stream", "temperature", "max_tokens"} & set(request):
            raise ValueError(f"'request' cannot set '{min(taken)}'. Use llm, prompt, temperature or max_tokens.")
        return request

    @property
    def host(self) -> str:
        return urlsplit(self.endpoint).netloc


class _Answer(NamedTuple):
    """As the server gave it, so that a later release can read it otherwise without asking again."""

    text: str
    ending: str  # the API's finish_reason
    max_tokens: int | None

    def candidate(self, target: str) -> Candidate:
        text = _THOUGHTS.sub("", self.text).encode(errors="replace").decode().strip()
        # In English, "I cannot help you" may well be the translation.
        declines = _DECLINES.match(text) and (not same_language(target, "en") or _OF_THE_TASK.search(text))
        faults = {
            CUT_OFF: self.ending == "length",
            REFUSED: self.ending == "content_filter" or declines or not clean(text),
            SEVERAL_LINES: len(text.splitlines()) > 1,
        }
        return Candidate([clean(text)], 0.0, next((fault for fault, holds in faults.items() if holds), ""))


class _TooLong(OrchestratorError):
    """The line and its answer do not fit into the model."""


class _Server:
    def __init__(self, spec: ChatSpec) -> None:
        import openai

        self._spec, self._key = spec, os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise OrchestratorError(f"{KEY_VARIABLE} has a line break or a letter that no key has. Set it again.")
        # A redirect leads to a host that the recipe does not name, and a proxy could read plain HTTP.
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=spec.endpoint.startswith("https:"))
        self._client = openai.OpenAI(
            base_url=spec.endpoint, api_key=self._key or "none", max_retries=spec.retries, http_client=http
        )

    def _said(self, what: object) -> str:
        """A server may repeat the key in its message."""
        return clean(str(what).replace(self._key, "[key]") if self._key else str(what))[:300]

    def _failure(self, error: "openai.APIStatusError") -> str:
        status, start = error.status_code, f"{self._spec.endpoint} answered with status {error.status_code}."
        if status in (401, 403):
            return f"{start} " + (f"Check {KEY_VARIABLE}." if self._key else f"Set {KEY_VARIABLE} to its key.")
        if status < 400:
            return f"{start} Redirects are not followed. Give the final address as 'endpoint'."
        said = self._said(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        if status == 429 or status >= 500:
            return f"{start} It said: {said} The same command goes on with the lines that have no answer yet."
        unwanted = next((key for key in ("max_tokens", "temperature") if key in said), None)
        remedy = f"Change '{unwanted}', or set it to null." if unwanted else "Check 'endpoint' and 'llm'."
        return f"{start} It said: {said} {remedy}"

    def ask(self, message: str, fields: dict[str, Any]) -> _Answer:
        import openai

        spec = self._spec
        try:
            choice = self._client.chat.completions.create(
                model=spec.llm,
                messages=[{"role": "user", "content": message}],
                extra_body=fields | ({"max_tokens": spec.max_tokens} if spec.max_tokens else {}),
                extra_headers={} if self._key else {"Authorization": openai.omit},
            ).choices[0]
            content: Any = choice.message.content or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            return _Answer(text, "content_filter" if choice.message.refusal else choice.finish_reason, spec.max_tokens)
        except openai.APIStatusError as error:
            if error.status_code == 400 and _FILTERED.search(str(error.body)):
                return _Answer("", "content_filter", spec.max_tokens)
            is_too_long = error.status_code == 413 or (error.status_code == 400 and _TOO_LONG.search(str(error.body)))
            raise (_TooLong if is_too_long else OrchestratorError)(self._failure(error)) from None
        except openai.APIConnectionError as error:
            cause = self._said(error.__cause__ or error).rstrip(".")
            raise OrchestratorError(f"{spec.endpoint} does not answer ({cause}). Is the server running?") from None
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            raise OrchestratorError(f"{spec.endpoint} gave no chat completion. Check 'endpoint'.") from None


def _named(code: str) -> str:
    """A script or a region, as in zh-Hant, matters to the model."""
    return f"{language_name(code)} ({code})" if re.search("[-_]", code) else language_name(code)


class _Question:
    """What one model is asked about each line of a route, and the answers so far."""

    def __init__(self, spec: ChatSpec, store: Store, route: Route, sampling_temperature: float | None) -> None:
        assert spec.prompt
        prompt = spec.prompt if "{text}" in spec.prompt else f"{spec.prompt.rstrip()}\n\n{{text}}"
        prompt = prompt.replace("{source}", _named(route.source)).replace("{target}", _named(route.target))
        temperature = sampling_temperature or spec.temperature
        self.fields = spec.request | ({} if temperature is None else {"temperature": temperature})
        self.log = AnswerLog(
            store, {"endpoint": spec.endpoint, "llm": spec.llm, "prompt": prompt, "request": self.fields}
        )
        self._prompt, self._max_tokens = prompt, spec.max_tokens

    def about(self, line: str) -> str:
        return self._prompt.replace("{text}", line)

    def _may_get_further(self, answer: _Answer) -> bool:
        now, then = self._max_tokens, answer.max_tokens
        return answer.ending == "length" and (now > then if now and then else now != then)

    def answered(self, lines: Iterable[str]) -> dict[str, _Answer]:
        found = {line: _Answer(*stored) for line, stored in self.log.find(lines).items()}
        return {line: answer for line, answer in found.items() if not self._may_get_further(answer)}


class _Asker:
    def __init__(self, spec: ChatSpec, job: Job, route: Route) -> None:
        self._spec, self._job, self._route = spec, job, route

    def _ask(self, question: _Question, lines: list[str], add: Callable[[str, _Answer], None]) -> dict[str, _Answer]:
        """After a failure no line is begun, while those that are under way are awaited and kept."""
        server = _Server(self._spec)
        answers: dict[str, _Answer] = {}
        too_long: list[_TooLong] = []
        has_failed, progress, reported = threading.Event(), self._job.folder.progress(), 0.0

        def ask(line: str) -> None:
            try:
                if not has_failed.is_set():
                    answers[line] = server.ask(question.about(line), question.fields)
                    add(line, answers[line])
            except _TooLong as error:  # it cost nothing, and a larger server may take it
                too_long.append(error)
                answers[line] = _Answer("", "content_filter", None)
            except Exception:
                has_failed.set()
                raise

        with ThreadPoolExecutor(self._spec.parallel) as pool:
            for _ in pool.map(ask, lines):
                if time.monotonic() - reported > 1:  # `saved` tells Slurm's wrapper that another job would get further
                    now = {"done": progress.get("done", 0) + len(answers), "saved": question.log.rows}
                    write_json(self._job.folder.progress_file, progress | now)
                    reported = time.monotonic()
        if too_long and not question.log.rows:
            raise too_long[0]
        return answers

    def search(self, inputs: list[Tokens], search: Search) -> list[list[Candidate]]:
        temperature, lines = search.temperature if search.sampling_top_k else None, [line for (line,) in inputs]
        question = _Question(self._spec, self._job.store, self._route, temperature)
        with question.log.adding() as add:
            answers = question.answered(lines)
            if missing := [line for line in lines if line not in answers]:
                answers |= self._ask(question, missing, add)
        return [[answers[line].candidate(self._route.target)] for line in lines]


class Chat(Kind[ChatSpec]):
    spec = ChatSpec
    purposes = (TRANSLATION, TRANSLITERATION)
    started_by = "endpoint"
    decoding_keys = ()
    placement_keys = ("parallel", "retries")

    def for_route(self, spec: ChatSpec, route: Route) -> ChatSpec:
        return spec.model_copy(update={"prompt": spec.prompt or _PROMPTS[route.purpose]})

    def models(self, spec: ChatSpec, setup: Setup) -> dict[Seed, Model]:
        """It also serves backward, for back-translation."""
        backward = (route.along(route.direction.reversed()) for route in setup.routes)
        return {None: Model(spec, {}, tuple(dict.fromkeys([*setup.routes, *backward])))}

    def demands(self, model: Model) -> Demands:
        note = f"{model.spec.llm} at {model.spec.host} was trained elsewhere, and may have seen the test set."
        return Demands(context={"note": note, "placement": model.spec.model_dump(include={*self.placement_keys})})

    def recipient(self, spec: ChatSpec) -> str:
        return spec.host

    def requests(
        self, spec: ChatSpec, store: Store, route: Route, lines: set[str], temperature: float | None
    ) -> set[Hashable]:
        question = _Question(spec, store, route, temperature)
        return {(question.log.name, line) for line in lines - set(question.answered(lines))}

    def open_translator(self, spec: ChatSpec, place: ModelPlace) -> Callable[[Route], LineTranslator]:
        job = place.job
        assert job
        spec = spec.model_copy(update=job.context["placement"])

        def along(route: Route) -> LineTranslator:
            codec = Codec(WholeLines(), WholeLines(), direction=route.direction)
            return LineTranslator(codec, _Asker(spec, job, route), _SEARCH, max_input=1)

        return along
