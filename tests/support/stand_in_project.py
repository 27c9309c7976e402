"""A user's project, run in this process with stand-in toolkits."""

import logging

from click.testing import CliRunner
from helpers import lines, parallel_text, write
from stand_in_toolkits import StandInToolkits

import orchestrator
from orchestrator.cli import cli as program
from orchestrator.engine import records
from orchestrator.engine.step import Step

RECIPE = """
format: 1
task: translation
data: {train: train, dev: dev, test: test}
systems:
  transformer: {model: transformer}
  lstm: {model: lstm}
"""


class Project:
    """A recipe, its data and a work folder."""

    def __init__(self, folder, monkeypatch, caplog):
        self.folder, self.work, self._monkeypatch, self._caplog = folder, folder / "work", monkeypatch, caplog
        self.toolkits = StandInToolkits(monkeypatch)
        self.recipe = write(folder / "recipe.yaml", RECIPE)
        for part, count in (("train", 40), ("dev", 8), ("test", 8)):
            parallel_text(folder / part, part, count)
        caplog.set_level(logging.INFO, "orchestrator")

    def run(self, name="mine", workdir=None, **options):
        self._caplog.clear()
        for done in (self.toolkits.steps, self.toolkits.trained, self.toolkits.resumed):
            done.clear()
        return orchestrator.run(self.recipe, name=name, workdir=workdir or self.work, **options)

    def interrupt(self, **options):
        self.toolkits.interrupts = True
        try:
            self.run(**options)
        except orchestrator.OrchestratorError as error:
            assert "Interrupted." in str(error)
        self.toolkits.interrupts = False

    def command(self, *words):
        done = CliRunner().invoke(program, [*map(str, words), "--workdir", str(self.work)], catch_exceptions=False)
        return done.output

    def dry_run(self, *words):
        shown = self.command("run", self.recipe, "--name", "mine", "--dry-run", *words).splitlines()
        return {
            " ".join(line.split()[2:]).split(": ")[0]: line.split(": ", 1)[1]
            for line in shown
            if line.startswith("  to do")
        }

    def model(self, system="transformer", run="mine"):
        return (self.work / "runs" / run / system).resolve()

    def upgrade(self, **sentences):
        """Raise the revision of these kinds of step."""
        before = Step.changes.fget
        more = lambda step: (sentences[step.kind],) if step.kind in sentences else ()  # noqa: E731
        self._monkeypatch.setattr(Step, "changes", property(lambda step: before(step) + more(step)))

    def change_tokenizing(self, announced=True):
        """An upgrade that changes the training data and the vocabulary."""
        seal = records.seal

        def seal_other_data(folder, result, is_training):
            if folder.described().kind == "tokenize":
                for name in ("train.src", "vocab.src"):
                    write(folder.path / name, lines(folder.path / name)[::-1])
            return seal(folder, result, is_training)

        self._monkeypatch.setattr(records, "seal", seal_other_data)
        if announced:
            self.upgrade(tokenize="Lines are in another order.")

    @property
    def said(self):
        return self._caplog.text


def scores(results):
    return {(row.system, row.split, row.metric, row.seed): (row.value, lines(row.hypotheses)) for row in results.rows}
