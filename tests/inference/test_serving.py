"""LibreTranslate's API, with a model whose output the tests decide."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import write
from stand_in_models import scripted, word_for_word

from orchestrator.errors import OrchestratorError
from orchestrator.inference.safeguards.translator import Safeguarded
from orchestrator.inference.serving.api import application
from orchestrator.systems.exports.serving import key_for

GERMAN = word_for_word(red="rot", old="alt", café="Café")
ASKED = {"q": "red", "source": "en", "target": "de"}


def served(answer=lambda text: [GERMAN(text), "anders"], key=None):
    models = {("en", "de"): scripted(answer), ("fr", "de"): scripted(lambda text: text.title(), ("fr", "de"))}
    return application(models, lambda direction: Safeguarded(models[direction]), key), models["en", "de"].decoder


@pytest.fixture(scope="module")
def client():
    return served()[0].test_client()


def test_the_languages(client):
    assert client.get("/languages").json == [
        {"code": "en", "name": "English", "targets": ["de"]},
        {"code": "de", "name": "German", "targets": []},
        {"code": "fr", "name": "French", "targets": ["de"]},
    ]


@pytest.mark.parametrize("kind", ["json", "data"])
@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        ({}, {"translatedText": "rot"}),
        ({"q": " red\r\n\r\n\told ", "source": "en-US"}, {"translatedText": " rot\r\n\r\n\talt "}),
        ({"q": ["red", "", "old"]}, {"translatedText": ["rot", "", "alt"]}),
        ({"alternatives": 2}, {"translatedText": "rot", "alternatives": ["anders"]}),
        ({"q": ["red", "5"], "alternatives": 1}, {"translatedText": ["rot", "5"], "alternatives": [["anders"], []]}),
        ({"target": "en"}, {"translatedText": "red"}),
        (
            {
                "q": '<p class="red">caf&eacute;\n<b>red</b> &amp; &lt;old&gt;</p>\n<pre>red\n  old</pre>',
                "format": "html",
            },
            {"translatedText": '<p class="red">Café <b>rot</b> &amp; &lt;alt&gt;</p>\n<pre>red\n  old</pre>'},
        ),
    ],
)
def test_requests_as_json_and_as_a_form(client, kind, fields, answer):
    assert client.post("/translate", **{kind: ASKED | fields}).json == answer


def test_the_language_is_detected(client):
    text = "je ne sais pas pourquoi nous sommes ici"
    found = client.post("/translate", json=ASKED | {"q": text, "source": "auto"}).json
    assert (found["translatedText"], found["detectedLanguage"]["language"]) == (text.title(), "fr")
    assert client.post("/detect", data={"q": text}).json == [found["detectedLanguage"]]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        *(({name: ""}, f"Invalid request: missing {name} parameter") for name in ASKED),
        ({"q": ["a", 1]}, "Invalid request: q parameter must be a text or a list of texts"),
        ({"q": "a" * 50_001}, "Invalid request: request (50001) exceeds text limit (50000)"),
        ({"q": ["a"] * 1001}, "Invalid request: request (1001) exceeds text limit (1000)"),
        ({"source": "xx"}, "xx is not supported"),
        ({"target": ["de"]}, "['de'] is not supported"),
        ({"target": "fr"}, "French (fr) is not available as a target language from English (en)"),
        ({"format": "pdf"}, "pdf format is not supported"),
        ({"alternatives": "some"}, "Invalid request: alternatives parameter is not a number"),
        ({"alternatives": 11}, "Invalid request: alternatives parameter must be <= 10"),
    ],
)
def test_a_bad_request(client, fields, error):
    response = client.post("/translate", json=ASKED | fields)
    assert (response.status_code, response.json) == (400, {"error": error})


def test_the_key():
    client = served(key="sésame")[0].test_client()
    statuses = [client.post("/translate", data=ASKED | {"api_key": key}).status_code for key in ("", "x", "sésame")]
    assert statuses == [400, 403, 200] and client.post("/detect", data=ASKED).status_code == 400


def test_only_loopback_does_without_a_key(tmp_path):
    assert [key_for(host, None) for host in ("127.0.0.1", "127.0.0.2", "::1", "localhost")] == [None] * 4
    for host in ("0.0.0.0", "::", "", "*", "192.0.2.1", "localhost.example"):
        with pytest.raises(OrchestratorError, match="needs a key"):
            key_for(host, None)
    assert key_for("0.0.0.0", write(tmp_path / "key", "\ufeffsecret \r\n")) == "secret"
    with pytest.raises(OrchestratorError, match="must hold one line"):
        key_for("0.0.0.0", write(tmp_path / "key", "\n"))


def test_requests_that_arrive_together_share_a_batch_and_a_failure_ends_nothing():
    all_sent = threading.Semaphore(0)

    def answer(text):
        if len(decoder.batches) == 1 and text == decoder.batches[0][0]:
            assert all(all_sent.acquire(timeout=30) for _ in range(16))
            time.sleep(0.3)
        return GERMAN(text) if text != "fail" else 1 / 0

    def post(text):
        all_sent.release()
        return app.test_client().post("/translate", json=ASKED | {"q": text})

    app, decoder = served(answer)
    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(post, (f"red {number}" for number in range(16))))
    assert [each.json["translatedText"] for each in found] == [f"rot {number}" for number in range(16)]
    assert len(decoder.batches) < 8
    assert [post(text).status_code for text in ("fail", "red")] == [500, 200]
