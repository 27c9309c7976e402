"""Writes each system's toolkit configs, with neither data nor toolkits at hand."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.corpora.names import languages_in
from orchestrator.corpora.registry import load_registry
from orchestrator.errors import OrchestratorError
from orchestrator.specs.recipe import Recipe, load_recipe
from orchestrator.specs.systems import AsrSpec, LmSpec, NmtSpec
from orchestrator.specs.yaml_files import dump_yaml
from orchestrator.toolkits import espnet, opennmt


def _languages(recipe: Recipe) -> list[str]:
    if recipe.task != "translit" or recipe.languages:
        return recipe.languages or []
    value = recipe.required("names")[0]
    if corpus := load_registry().get(value.text):
        return corpus.languages
    if not value.path.exists():
        raise OrchestratorError(
            f"data.names: {value.path} does not exist. Name its languages: --set languages=[ru,uk]."
        )
    return languages_in(value.path)


def render(recipe_name: str, profile: str, settings: Sequence[str], out: Path) -> list[Path]:
    """The folders written. With several seeds, the configs have the first."""
    recipe = load_recipe(recipe_name, profile, settings)
    specs, seed, written = recipe.systems(_languages(recipe)), recipe.seeds[0], []
    has_lm = any(isinstance(spec, LmSpec) for spec in specs.values())
    for name, spec in specs.items():
        if isinstance(spec, NmtSpec):
            configs = {"train": opennmt.train_config(spec, seed), "decode": opennmt.decode_config(spec)}
        elif isinstance(spec, AsrSpec):
            with_lm = has_lm and spec.decoding.lm_weight > 0
            configs = {"train": espnet.asr_config(spec, seed), "decode": espnet.decode_config(spec, with_lm)}
        elif isinstance(spec, LmSpec):
            configs = {"train": espnet.lm_config(spec, seed), "decode": espnet.LM_DECODE_CONFIG}
        else:
            continue
        (out / name).mkdir(parents=True, exist_ok=True)
        for stem, config in configs.items():
            (out / name / f"{stem}.yaml").write_text(dump_yaml(config), encoding="utf-8")
        written.append(out / name)
    return written
