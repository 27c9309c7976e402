"""COMET, as `comet-score` computes it. Imports wait until it is used, since every scoring reads the table."""

import tempfile
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from orchestrator.errors import OrchestratorError
from orchestrator.files import read_json, write_lines
from orchestrator.scoring.programs import run_program
from orchestrator.scoring.scorers import Statistics, Texts

DEFAULT_MODEL = "Unbabel/wmt22-comet-da"
_CHECKPOINT, _SETTINGS = "checkpoints/model.ckpt", "hparams.yaml"


def versions(model: str) -> dict[str, str]:
    from orchestrator.toolkits import runtime
    from orchestrator.toolkits.hub.hub_cache import known_commit

    commit = known_commit(str(Path(model, _CHECKPOINT).parent) if Path(model).is_dir() else model)
    return {"unbabel-comet": runtime.pinned("unbabel-comet", "comet"), "COMET model": commit or "unknown"}


def _file(model: str, name: str) -> Path:
    from orchestrator.toolkits.hub.hub_cache import hub_file

    path = Path(model, name).absolute() if Path(model).is_dir() else hub_file(model, name)
    if not path.is_file():
        raise OrchestratorError(f"{model} lacks {name}. A COMET model has {_SETTINGS} and {_CHECKPOINT}.")
    return path


def prepare(model: str) -> Path:
    """Fetch all that scoring needs, and give the checkpoint. It has its encoder's weights, but not the tokenizer."""
    from orchestrator.specs.yaml_files import read_yaml
    from orchestrator.toolkits import runtime

    encoder, checkpoint = read_yaml(_file(model, _SETTINGS)).get("pretrained_model"), _file(model, _CHECKPOINT)
    if encoder and not Path(encoder).is_dir():
        _file(encoder, "config.json")
        _file(encoder, "tokenizer.json")
        with suppress(OrchestratorError):  # not every encoder has one
            _file(encoder, "tokenizer_config.json")
    runtime.ensure_environment("comet")
    return checkpoint


def statistics(texts: Texts) -> Statistics:
    """With several references, a line gets its mean over those that are not blank."""
    assert texts.model
    checkpoint = prepare(texts.model)
    wanted = [list(filter(None, each)) or [""] for each in zip(*texts.references, strict=True)]
    lines = [line for line, references in enumerate(wanted) for _ in references]
    with tempfile.TemporaryDirectory() as folder:
        source, output, reference, found = (Path(folder, name) for name in ("src", "hyp", "ref", "scores.json"))
        write_lines(source, (texts.sources[line] for line in lines))
        write_lines(output, (texts.hypotheses[line] for line in lines))
        write_lines(reference, (each for references in wanted for each in references))
        files = ("-s", source, "-t", output, "-r", reference, "--model", checkpoint, "--to_json", found)
        run_program("comet", "comet-score", *files, "--quiet", "--num_workers", "0")
        scores = (each["COMET"] for each in read_json(found)[str(output)])
    rows = [(fmean(next(scores) for _ in references), 1) for references in wanted]
    name = Path(texts.model).resolve().name if Path(texts.model).is_dir() else texts.model
    package, commit = versions(texts.model).values()
    marks = f"model:{name}|commit:{commit.removeprefix('sha256-')[:12]}|precision:fp16|scale:100|version:{package}"
    return Statistics(rows, f"nrefs:{len(texts.references)}|{marks}")
