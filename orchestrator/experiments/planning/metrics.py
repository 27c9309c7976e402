"""Which metrics a recipe's routes are scored with, and which of them chooses on dev."""

from collections.abc import Iterable

from orchestrator.corpora.corpus import SOURCE
from orchestrator.errors import OrchestratorError, suggest
from orchestrator.experiments.evaluation import Scoring
from orchestrator.scoring.metrics import score
from orchestrator.scoring.table import METRICS
from orchestrator.specs.recipe import Recipe
from orchestrator.specs.routes import RECOGNITION, TRANSLITERATION, Purpose, Route
from orchestrator.text.direction import DEFAULT_DIRECTION


class RecipeMetrics:
    def __init__(self, recipe: Recipe, systems_choose_by: Iterable[str]) -> None:
        self._recipe, self._purposes = recipe, recipe.rules.purposes
        self._asked = [*recipe.metrics, *filter(None, [recipe.choose_by]), *systems_choose_by]
        known = {name for name in METRICS if any(self._fits(name, purpose) for purpose in self._purposes)}
        for metric in self._asked:
            if metric not in known:
                raise OrchestratorError(f"'{metric}' is no metric of a {recipe.task} recipe. {suggest(metric, known)}")
        if recipe.tokenize:
            score("bleu", ["a"], ["a"], tokenize=recipe.tokenize)  # an unknown name must not wait for the training

    def _fits(self, metric: str, purpose: Purpose) -> bool:
        """In a recipe with recognizers, WER and CER are meant for them alone."""
        suits = METRICS[metric].suits
        if RECOGNITION in self._purposes and RECOGNITION.scored_as in suits:
            return purpose is RECOGNITION
        return purpose.scored_as in suits

    def choosing(self, route: Route, own: str | None = None) -> str:
        asked = (each for each in (own, self._recipe.choose_by) if each and self._fits(each, route.purpose))
        return next(asked, route.purpose.metrics[0])

    def choosing_one_output(self, route: Route) -> str:
        """The plain metric that stands for the choosing one while a search is tuned."""
        metric = METRICS[name := self.choosing(route)]
        return "accuracy" if metric.reads_candidates else "chrf" if metric.model else metric.variant_of or name

    def scoring(self, route: Route, style: str | None = None, is_pooled: bool = False) -> Scoring:
        recipe, purpose, names = self._recipe, route.purpose, list(route.purpose.metrics)
        if recipe.clean_names and purpose is TRANSLITERATION:
            names.append("ned_lc")
        if purpose.writes_sentences and route.direction == DEFAULT_DIRECTION and not recipe.tokenize:
            names.insert(1, "bleu_tok")  # the thesis' BLEU, which means nothing beside another tokenization
        names = list(dict.fromkeys(names + [metric for metric in self._asked if self._fits(metric, purpose)]))
        if purpose is RECOGNITION:
            return Scoring(names, route.source, style or "spoken", side=SOURCE)
        language = None if is_pooled else route.target
        return Scoring(
            names,
            language,
            style or "raw",
            recipe.tokenize,
            checks_output=purpose.writes_sentences,
            model=recipe.comet_model,
        )
