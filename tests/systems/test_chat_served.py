"""A chat system against a real server with a real model."""

import pytest
import requests
import sacrebleu
from chat_servers import real_server
from helpers import cli, lines, write

import orchestrator

pytestmark = pytest.mark.toolkits

SOURCES, REFERENCES = ["Bonjour.", "Merci beaucoup.", "Le chat est noir."], ["Hello.", "Thanks.", "The cat is black."]


def test_the_scored_text_is_what_the_model_answers(tmp_path, toolkit_python):
    write(tmp_path / "test.fr", SOURCES)
    write(tmp_path / "test.en", REFERENCES)
    with real_server(toolkit_python, tmp_path) as (endpoint, llm):
        system = f"{{endpoint: '{endpoint}', llm: '{llm}', prompt: 'Translate into {{target}}.', max_tokens: 10}}"
        text = f"task: translation\nsource: fr\ntarget: en\ndata: {{test: test}}\nsystems: {{chat: {system}}}"
        cli("run", write(tmp_path / "real.yaml", text), "--workdir", tmp_path / "work", env={"OPENAI_API_KEY": ""})

        def asked(line):
            messages = [{"role": "user", "content": f"Translate into English.\n\n{line}"}]
            body = {"model": llm, "messages": messages, "temperature": 0, "max_tokens": 10}
            return requests.post(f"{endpoint}/chat/completions", json=body).json()["choices"][0]

        choices = list(map(asked, SOURCES))
    results = orchestrator.read_results(tmp_path / "work/results/real-demo")
    answers = [" ".join(choice["message"]["content"].split()) for choice in choices]
    assert all(answers) and lines(results.rows[0].hypotheses) == answers
    assert results.value("chat", "chrf") == pytest.approx(sacrebleu.corpus_chrf(answers, [REFERENCES]).score)
    cut = sum(choice["finish_reason"] == "length" for choice in choices)
    assert (f"answer cut off for {cut} of 3" in " ".join(results.record.warnings)) == bool(cut)
