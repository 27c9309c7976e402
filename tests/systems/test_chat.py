"""Chat systems against a mock server, which answers in capitals."""

import threading
import time

import pytest
from chat_servers import MockChat, completion
from helpers import cli, invented_names, lines, start, wait_for, write
from stand_in_hub import write_model
from stand_in_project import Project

import orchestrator
from orchestrator.engine.answers import AnswerLog
from orchestrator.engine.store import Store

pytestmark = pytest.mark.whole

KEY = "sk-secret-0123456789"
TEST, DEV = ["one {text} two", "three {0} %s {target}", "five six", "seven eight"], ["five six", "nine ten"]


@pytest.fixture
def server():
    with MockChat() as mock:
        yield mock


def recipe(folder, server, systems="", own="", top="task: translation\ndata: {dev: dev, test: test}"):
    for name, content in (("test", TEST), ("dev", DEV)):
        write(folder / f"{name}.en", content)
        write(folder / f"{name}.de", map(str.upper, content))
    chat = f"chat: {{endpoint: '{server.url}', llm: org/small, {own}}}"
    return write(folder / "recipe.yaml", f"{top}\nsystems:\n  {chat}\n  {systems}\n")


@pytest.fixture
def project(tmp_path, monkeypatch, caplog, server):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    made = Project(tmp_path, monkeypatch, caplog)
    recipe(tmp_path, server)
    return made


def output(results, system="chat", split="test"):
    return lines(next(row for row in results.rows if (row.system, row.split) == (system, split)).hypotheses)


def holds_the_key(folder):
    return [path for path in folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_each_line_is_paid_for_once_whatever_happens_to_the_steps(project, server):
    assert f"To send to {server.host}: 5 lines." in project.command("run", project.recipe, "--dry-run")
    assert not server.requests and not (project.work / "steps").exists()
    results = project.run()
    assert output(results) == list(map(str.upper, TEST)) and results.value("chat", "chrf") == 100
    assert {(each["key"], each["model"], each["temperature"]) for each in server.requests} == {
        (f"Bearer {KEY}", "org/small", 0)
    }
    assert "from English into German" in server.requests[0]["messages"][0]["content"]
    assert results.record.systems["chat"].spec["endpoint"] == server.url

    project.run(settings={"systems.chat.parallel": 2})
    assert not project.toolkits.steps
    project.upgrade(translate="Something is new.")
    project.run()
    assert "translate" in project.toolkits.steps
    project.command("clean", "--run", "mine", "--yes")
    assert f"To send to {server.host}: 0 lines." in project.command("run", project.recipe, "--dry-run")
    assert output(project.run()) == list(map(str.upper, TEST))
    assert server.lines == sorted({*TEST, *DEV})
    project.command("report")
    assert not holds_the_key(project.work)
    resolved = project.work / "results/mine/resolved-recipe.yaml"
    assert server.url in resolved.read_text()


def test_another_prompt_or_model_is_asked_anew_and_can_be_chosen(project, server):
    more = """plain: {like: chat, prompt: 'As {"json": {x}} in {target}:'}
  other: {like: chat, llm: large, temperature: null, request: {seed: 3}}
  final: {best_of: [plain, other], choose_by: chrf}"""
    recipe(project.folder, server, more)
    server.reply = lambda line: completion("no") if server.requests[-1]["model"] == "org/small" else None
    assert project.run(settings={"all.parallel": 1}).record.systems["final"].choice.chosen == "other"
    asked = [each["messages"][0]["content"] for each in server.requests]
    assert len(asked) == 15 and 'As {"json": {x}} in German:\n\none {text} two' in asked
    assert all(each["seed"] == 3 and "temperature" not in each for each in server.requests if each["model"] == "large")


def test_lines_go_side_by_side_and_wait_as_the_server_says(project, server):
    together, times = threading.Barrier(4, timeout=20), {}

    def reply(line):
        times.setdefault(line, []).append(time.monotonic())
        if len(times[line]) == 1:
            together.wait()
            return 429, {"Retry-After": 1}, {"error": {"message": "Slow down."}}

    server.reply = reply
    assert output(project.run(settings={"data.dev": None})) == list(map(str.upper, TEST))
    assert [second - first >= 1 for first, second in times.values()] == [True] * 4


def test_a_failed_step_keeps_its_answers_and_hides_the_key(project, server):
    server.reply = lambda line: (500, {}, {"error": {"message": f"Bad {KEY}."}}) if line == TEST[2] else None
    settings = {"systems.chat.retries": 0, "systems.chat.parallel": 1, "data.dev": None}
    with pytest.raises(orchestrator.OrchestratorError, match=r"status 500. It said: Bad \[key\]"):
        project.run(settings=settings)
    assert not holds_the_key(project.work) and KEY not in project.said
    server.reply = lambda line: None
    project.run(settings=settings)
    assert server.lines == sorted([*TEST, TEST[2]])


def test_a_killed_run_goes_on_without_a_key_or_the_toolkits(tmp_path, server):
    released, variables = threading.Event(), {"OPENAI_API_KEY": "", "ORCHESTRATOR_TOOLKIT_PYTHON": "/missing"}
    server.reply = lambda line: line == TEST[2] and not released.wait(60)
    file = recipe(tmp_path, server, own="parallel: 1", top="task: translation\ndata: {test: test}")
    command = ["run", file, "--workdir", tmp_path / "work"]
    with start(*command, env=variables) as driver:
        wait_for(lambda: TEST[2] in server.lines)
        driver.kill()
    store = Store(tmp_path / "work")
    wait_for(lambda: not any(store.step(key).is_running() for key in store.step_keys()))
    released.set()
    cli(*command, env=variables)
    assert server.lines == sorted([*TEST, TEST[2]]) and {each["key"] for each in server.requests} == {None}


def test_a_row_that_a_kill_cut_short_spoils_no_other(tmp_path):
    log = AnswerLog(Store(tmp_path), {"llm": "a"})
    with log.adding() as add:
        add("a\tb", ["kept"])
        add("c", ["torn"])
    (file,) = tmp_path.glob("answers/*/answers.txt")
    write(file, file.read_bytes()[:-4])
    with log.adding() as add:
        add("d", ["later"])
    assert log.find(["a\tb", "c", "d"]) == {"a\tb": ["kept"], "d": ["later"]}


BAD = {
    "cut": completion("Halb", "length"),
    "thinking": completion("<think>Hm,\nwell", "length"),
    "refusal": completion(None, refusal="No."),
    "filter": (400, {}, {"error": {"code": "content_filter", "message": "Filtered."}}),
    "huge": (400, {}, {"error": {"message": "This exceeds the context size."}}),
    "sorry": completion("I'm sorry, but I can't assist with that."),
    "chatty": completion("Here it is:\r\n\nGut\u2028so \ud83d"),
}


def test_bad_answers_are_counted_and_keep_their_lines(project, server):
    server.reply = (BAD | {"good": completion("<think>a\nb</think>\n Gut\n")}).get
    for language in ("en", "de"):
        write(project.folder / f"test.{language}", [*BAD, "good"])
    results = project.run()
    sorry = "I'm sorry, but I can't assist with that."
    assert output(results) == ["Halb", "", "", "", "", sorry, "Here it is: Gut so ?", "Gut"]
    for text in ("cut off for 2 of 8 lines: line 1, 2", "refused for 4 of 8", "in several lines for 1 of 8"):
        assert text in project.said and text in " ".join(results.record.warnings)
    server.requests.clear()
    project.run(settings={"systems.chat.max_tokens": 2000})
    assert server.lines == ["cut", "huge", "thinking"]


@pytest.mark.parametrize(("language", "pair"), [("en", ("good day", "GOOD DAY")), ("de", ("GOOD DAY", "good day"))])
def test_a_student_learns_from_whole_answers_alone(project, server, language, pair):
    server.reply = BAD.get
    write(project.folder / f"mono.{language}", [*BAD, "good day"])
    student = (
        f"student: {{model: transformer, data: {{train: [train, {{text: mono.{language}, translated_by: chat}}]}}}}"
    )
    recipe(project.folder, server, student)
    assert f"{server.host}: 8 lines." in project.command("run", project.recipe, "--dry-run", "--only", "student")
    (made,) = project.run(only=["student"]).record.systems["student"].synthetic
    assert made.dropped == {"answer cut off": 2, "answer refused": 4, "answer in several lines": 1}
    (step,) = project.work.glob("steps/synthesize-*")
    assert (*lines(step / "source.txt"), *lines(step / "target.txt")) == pair
    assert "2 (answer cut off)" in project.said


def test_names_and_lists_of_directions_get_their_own_prompts(project, server):
    write(project.folder / "test.fr", TEST)
    recipe(project.folder, server, top="task: translation\ntarget: [de, fr]\ndata: {test: test}")
    results = project.run()
    assert output(results, "de/chat") == output(results, "fr/chat") == list(map(str.upper, TEST))
    assert sum("into French" in each["messages"][0]["content"] for each in server.requests) == 4

    names = dict(invented_names(200))
    write(project.folder / "names.tsv", ["ru\ten", *map("\t".join, names.items())])
    server.reply = lambda line: completion(names[line])
    recipe(project.folder, server, top="task: translit\ndata: {names: names.tsv}")
    assert project.run(name="names").value("ru/chat", "ed") == 0
    assert "Russian name as it is spelled in English" in server.requests[-1]["messages"][0]["content"]


def test_it_translates_what_was_heard(project, server):
    import numpy as np
    import soundfile

    for name in "ab":
        soundfile.write(project.folder / f"{name}.wav", np.sin(np.arange(16000) / 9) / 2, 16000)
    write(project.folder / "clips.tsv", ["path\ten\tde", "a.wav\tGood day.\tGOOD DAY.", "b.wav\tSee you.\tSEE YOU."])
    write_model(project.folder / "whisper", "whisper")
    recipe(project.folder, server, "asr: {from: ./whisper}", top="task: speech-cascade\ndata: {test: clips.tsv}")
    said = project.command("run", project.recipe, "--dry-run")
    assert f"{server.host}: 2 lines, and those of asr test, which are not known yet." in said
    results = project.run()
    assert output(results, "gold+chat") == ["GOOD DAY.", "SEE YOU."]
    (heard,) = {line for file in project.work.glob("steps/recognize-*/source.txt") for line in lines(file)}
    (sent,) = set(server.lines) - {"Good day.", "See you."}
    assert sent.lower().rstrip(".") == heard and output(results, "asr+chat") == [sent.upper()] * 2
    assert len(server.lines) == 3
    project.command("report")


def test_neither_a_redirect_nor_a_proxy_gets_the_key(project, server, monkeypatch):
    with MockChat() as other:
        for name in ("http_proxy", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("no_proxy", "")
        server.reply = lambda line: (307, {"Location": f"{other.url}/chat/completions"}, {})
        with pytest.raises(orchestrator.OrchestratorError, match="Redirects are not followed"):
            project.run()
        assert server.requests and not other.requests


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {}, {"error": {"message": f"Wrong key {KEY[:12]}***"}}), r"401. Check OPENAI_API_KEY.( Also|$)"),
        ((404, {}, {"error": {"message": "No such model."}}), "No such model. Check 'endpoint' and 'llm'"),
        ((400, {}, {"error": {"message": "max_tokens exceeds the context length."}}), "Change 'max_tokens'"),
        ((200, {"Content-Type": "text/html"}, "<html>"), "gave no chat completion"),
    ],
)
def test_a_failure_names_its_cause(project, server, reply, message):
    server.reply = lambda line: reply
    with pytest.raises(orchestrator.OrchestratorError, match=message):
        project.run()


@pytest.mark.parametrize("endpoint", [f"http://me:{KEY}@HOST/v1", f"http://HOST/v1?key={KEY}", "HOST/v1", ""])
def test_an_address_with_credentials_or_without_a_host_is_refused(project, server, endpoint):
    with pytest.raises(orchestrator.OrchestratorError, match="'endpoint'") as refusal:
        project.run(settings={"systems.chat.endpoint": endpoint.replace("HOST", server.host)})
    assert KEY not in str(refusal.value) and not server.requests and not holds_the_key(project.folder)
