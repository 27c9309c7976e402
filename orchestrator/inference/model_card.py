"""The README of an exported model."""

from collections.abc import Iterator
from typing import Any

from orchestrator.messages import duration
from orchestrator.scoring.results import Results
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.text.markdown import markdown_text

_COMMANDS = {
    "transliteration": "transliterate --model FOLDER names.txt",
    "translation": "translate --model FOLDER english.txt",
    "recognition": "speech talk.wav --asr FOLDER",
}


def model_card(results: Results, system: str, training: dict[str, Any], manifest: dict[str, Any]) -> Iterator[str]:
    entry = results.details["systems"][system]
    versions = ", ".join(f"{package} {version}" for package, version in training["versions"].items())
    language = " --lang CODE" if len(manifest.get("languages", ())) > 1 else ""
    yield f"# {markdown_text(system)}\n"
    yield markdown_text(
        f"A {manifest['task']} model from the recipe {results.recipe} ({results.profile} profile), seed "
        f"{training['seed']}. "
        f"It trained for {duration(training['training_seconds'])} on {training['device']} ({versions})."
    )
    yield f"\n    python -m orchestrator {_COMMANDS[manifest['task']]}{language}\n"
    yield from (f"{markdown_text(note)}\n" for note in entry["notes"])
    yield "## Data\n"
    for source in entry["data"]:
        yield "- " + markdown_text("; ".join(filter(None, [source["name"], source["citation"], *source["checksums"]])))
    yield "\n## Scores\n\nMeasured in the run, at full precision.\n"
    yield "| System | Set | Metric | Score | Lines | Signature |\n| --- | --- | --- | --: | --: | --- |"
    for row in results.rows:
        own = row.system == system or results.details["systems"][row.system]["parts"] == [system]
        if own and row.seed == training["seed"]:
            cells = [row.system, row.split, row.metric, f"{row.value:.2f}", str(row.n), row.signature]
            yield f"| {' | '.join(map(markdown_text, cells))} |"
    yield "\n## Settings\n"
    yield from (f"    {line}" for line in dump_yaml(manifest["spec"]).splitlines())
