"""translate and serve as users run them, with t5-small."""

import http.client
import json
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from helpers import cli, start, write
from libretranslatepy import LibreTranslateAPI

T5 = ("--model", "google-t5/t5-small")
THINGS = ("bridge", "market", "school", "library", "hospital", "museum", "church", "station", "theatre", "hotel")
MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September", "October")


@pytest.mark.toolkits
def test_real_text_loses_nothing(tmp_path):
    clauses = (
        f"that the old {thing} by the river would be closed in {month}"
        for thing, month in zip(THINGS, MONTHS, strict=True)
    )
    lines = [
        "The film starts at nine. 🎬 Bring a coat.",
        "WHERE IS THE STATION?",
        "Hello {user}, write to the.old.house@example.org or visit https://example.org/en/red-house today.",
        "The house costs 7,654,321.98 dollars.",
        "Please pay the invoice.",
        "asdf qwer zxcv",
        f"The council said {', '.join(clauses)}, and that the mayor would resign in December.",
    ]
    glossary = write(tmp_path / "terms.csv", "English,German\ninvoice,Faktura\n")
    done = cli("translate", *T5, "--target", "de", "--json", "--glossary", glossary, stdin="\n".join(lines))
    found = list(map(json.loads, done.stdout.splitlines()))
    emoji, capitals, addresses, number, term, _, long = (each["text"] for each in found)
    assert "neun" in emoji.partition("🎬")[0] and "Bringen" in emoji.partition("🎬")[2]
    assert capitals.startswith("WO ") and capitals.isupper()
    assert all(each in addresses for each in ("Hallo {user}", "the.old.house@example.org", "org/en/red-house "))
    assert "7.654.321,98" in number.replace(" ", ".") and "Faktura" in term
    assert all(month in long for month in ("Januar", "März", "Mai", "Juli", "Oktober", "Dezember"))
    assert found[5]["confidence"] < 0.2 < 0.5 < found[0]["confidence"]


@pytest.mark.toolkits
def test_a_table_and_subtitles_on_standard_input():
    table = cli("translate", *T5, "--target", "de", "--column", "text", stdin="id;text\n07;The house is small.\n")
    assert table.stdout.splitlines()[1].startswith("07;The house is small.;Das Haus ist klein.;0,")
    cue = "1\n00:00:01,000 --> 00:00:04,000\n{}\n"
    subtitles = cli("translate", *T5, "--target", "de", stdin=cue.format("The house is small."))
    assert subtitles.stdout.strip() == cue.format("Das Haus ist klein.").strip()


@pytest.mark.whole
def test_refusals_come_before_any_model_is_loaded(tmp_path):
    absent = ("--model", tmp_path / "absent")
    done = cli("translate", *absent, stdin='msgid "Open"\nmsgstr ""\n', fails=True)
    assert "standard input: this is a gettext PO file" in done.stderr and not done.stdout
    assert "--column" in cli("transliterate", *absent, write(tmp_path / "a.csv", "name\nIvan\n"), fails=True).stderr
    assert "needs a key" in cli("serve", *absent, "--host", "0.0.0.0", fails=True).stderr


@pytest.mark.toolkits
def test_the_server_with_a_real_client(tmp_path):
    key, glossary = write(tmp_path / "key", "secret\n"), write(tmp_path / "terms.tsv", "en\tde\ninvoice\tFaktura\n")
    with start("serve", *T5, "--port", 0, "--api-key-file", key, "--glossary", glossary) as server:
        try:
            address = next(line for line in server.stderr if line.startswith("Listening")).split()[-1]
            assert address.startswith("http://127.0.0.1:")
            client = LibreTranslateAPI(address, "secret")
            assert sorted(client.languages()[0]["targets"]) == ["de", "fr", "ro"]
            assert "Faktura" in client.translate("Please pay the invoice.", "auto", "de")
            assert client.translate("The house is small.", "en", "fr") == "La maison est petite."
            assert client.detect("Das Haus ist klein, und der Garten ist groß.")[0]["language"] == "de"
            with ThreadPoolExecutor(16) as pool:
                found = pool.map(lambda n: client.translate(f"I have {n} books.", "en", "de"), range(20, 36))
                assert list(found) == [f"Ich habe {n} Bücher." for n in range(20, 36)]
            fields = {"q": ["<p>The house is <b>small</b>.</p>", "Thank you."], "format": "html", "api_key": "secret"}
            answer = requests.post(f"{address}/translate", json=fields | {"source": "en", "target": "de"}, timeout=60)
            assert answer.json() == {"translatedText": ["<p>Das Haus ist <b>klein</b>.</p>", "Vielen Dank."]}
            with pytest.raises(urllib.error.HTTPError, match="403"):
                LibreTranslateAPI(address, "wrong").translate("Hello.", "en", "de")
            connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
            connection.request("POST", "/translate", headers={"Content-Length": "2000000"})  # no body follows
            assert connection.getresponse().status == 413
        finally:
            server.terminate()
