"""Which metrics a recipe's systems are scored with, and which of them chooses on dev."""

from collections.abc import Iterable

from orchestrator.corpora.corpus import SOURCE
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments.evaluation import Scoring
from orchestrator.scoring.metrics import score
from orchestrator.scoring.table import METRICS
from orchestrator.specs.recipe import Recipe
from orchestrator.text.direction import DEFAULT_DIRECTION, Direction

CANDIDATES_OF_A_NAME = 5
_FOR_NAMES = ["ned", "ed", "accuracy", "accuracy_top3", "mrr"]
_FOR_SPEECH = ["wer", "cer"]


class Metrics:
    def __init__(self, recipe: Recipe, systems_choose_by: Iterable[str]) -> None:
        self._recipe, self._is_names = recipe, recipe.task == "translit"
        self._asked = [*recipe.metrics, *filter(None, [recipe.choose_by]), *systems_choose_by]
        known = [name for name, each in METRICS.items() if ("names" if self._is_names else "translation") in each.suits]
        for metric in self._asked:
            if metric not in known:
                raise OrchestratorError(
                    f"'{metric}' is no metric of a {recipe.task} recipe. {suggest(metric, set(known))}"
                )
        if recipe.tokenize:
            score("bleu", ["a"], ["a"], tokenize=recipe.tokenize)  # an unknown name must not wait for the training

    def _fits(self, metric: str, takes: str) -> bool:
        """In a cascade, WER and CER are meant for the recognizers, and the others for the translators."""
        return self._recipe.task != "speech-cascade" or ("recognition" in METRICS[metric].suits) == (takes == "speech")

    def choosing(self, takes: str, own: str | None = None) -> str:
        usual = "ned" if self._is_names else "wer" if takes == "speech" else "bleu"
        return next((each for each in (own, self._recipe.choose_by) if each and self._fits(each, takes)), usual)

    def scoring(self, takes: str, direction: Direction | None, style: str = "raw") -> Scoring:
        """direction is None for the pooled sets of several languages."""
        recipe, asked = self._recipe, [metric for metric in self._asked if self._fits(metric, takes)]
        if takes == "speech":
            assert direction
            return Scoring(list(dict.fromkeys(_FOR_SPEECH + asked)), direction.source, "spoken", side=SOURCE)
        if self._is_names:
            usual = [*_FOR_NAMES, "ned_lc"] if recipe.clean_names else _FOR_NAMES
        else:
            # The second BLEU is the thesis', and means nothing beside another tokenization.
            usual = (
                ["bleu", "bleu_tok", "chrf"]
                if direction == DEFAULT_DIRECTION and not recipe.tokenize
                else ["bleu", "chrf"]
            )
        language = direction.target if direction else None
        return Scoring(
            list(dict.fromkeys(usual + asked)), language, style, recipe.tokenize, checks_output=not self._is_names
        )
