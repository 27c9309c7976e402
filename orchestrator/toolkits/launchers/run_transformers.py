"""Fine-tunes a hub model with transformers' Seq2SeqTrainer, and converts the best checkpoint to CTranslate2.

It takes a JSON file of settings. The examples come as token ids, in the order in which they are to be learned.
"""

import importlib.metadata
import json
import shutil
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import run_converter  # first, since it keeps transformers off the network

# isort: split
import numpy as np
import torch
import transformers
from for_all import arithmetic, support
from for_transformers import checkpoints

_IGNORED = -100  # a label that takes no part in the loss
_DROPOUTS = ("dropout", "dropout_rate", "attention_dropout", "activation_dropout")
_LAYER_DROPS = ("encoder_layerdrop", "decoder_layerdrop")
_TOKENIZER_FILES = (
    *("tokenizer*.json", "*vocab.json", "added_tokens.json", "special_tokens_map.json", "normalizer.json"),
    *("merges.txt", "*.spm", "spiece.model", "sentencepiece.bpe.model", "preprocessor_config.json"),
)
_OUT_OF_MEMORY = "Halve finetune.batch_size and double finetune.batches_per_update, or set finetune.lora: {}."


def _config(folder: str | Path) -> Any:
    return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def _load(folder: str | Path, config: Any, dtype: torch.dtype = torch.float32) -> Any:
    is_speech = config.model_type == "whisper"
    family = transformers.AutoModelForSpeechSeq2Seq if is_speech else transformers.AutoModelForSeq2SeqLM
    return family.from_pretrained(folder, config=config, dtype=dtype, trust_remote_code=False)


def _trainable(settings: Any, precision: str) -> Any:
    config = _config(settings.parent)
    for key in () if settings.dropout else (*_DROPOUTS, *_LAYER_DROPS):
        if hasattr(config, key):
            setattr(config, key, 0.0)
    if settings.lora:
        import peft

        # The weights stay as they are, so half their bits will do. The adapters are kept in fp32.
        model = _load(settings.parent, config, torch.bfloat16 if precision == "bf16" else torch.float32)
        lora = peft.LoraConfig(r=settings.lora["rank"], lora_alpha=settings.lora["alpha"], target_modules="all-linear")
        return peft.get_peft_model(model, lora)
    model = _load(settings.parent, config)
    # Tokens that the new data lacks keep their meaning. So does Marian's padding, which CTranslate2 takes to be zero.
    for layer in model.modules():
        if isinstance(layer, torch.nn.Embedding):
            layer.requires_grad_(False)
    return model


def _padded(rows: list[list[int]], filler: int) -> Any:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=filler)


def _text_batch(padding: int, examples: list[dict[str, Any]]) -> dict[str, Any]:
    sources = [example["input_ids"] for example in examples]
    return {
        "input_ids": _padded(sources, padding),
        "attention_mask": _padded([[1] * len(source) for source in sources], 0),
        "labels": _padded([example["labels"] for example in examples], _IGNORED),
    }


def _speech_batch(extractor: Any, examples: list[dict[str, Any]]) -> dict[str, Any]:
    import soundfile

    windows = [np.concatenate([soundfile.read(path, dtype="float32")[0] for path in e["clips"]]) for e in examples]
    features = extractor(windows, sampling_rate=extractor.sampling_rate, return_tensors="pt")["input_features"]
    for row, samples in zip(features, windows, strict=True):
        row[:, len(samples) // extractor.hop_length :] = 0  # faster-whisper pads the features, not the sound
    return {"input_features": features, "labels": _padded([example["labels"] for example in examples], _IGNORED)}


def _collator(config: Any) -> Any:
    if config.model_type != "whisper":
        return partial(_text_batch, config.pad_token_id)
    return partial(_speech_batch, transformers.WhisperFeatureExtractor(feature_size=config.num_mel_bins))


def _likeliest(outputs: Any, _labels: Any) -> Any:
    return (outputs[0] if isinstance(outputs, tuple) else outputs).argmax(-1)


def _accuracy(predicted: Any) -> dict[str, float]:
    counted = predicted.label_ids != _IGNORED
    return {"accuracy": 100 * float((predicted.predictions == predicted.label_ids)[counted].mean())}


def _examples(path: str) -> list[dict[str, Any]]:
    with Path(path).open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def _arguments(settings: Any, precision: str) -> Any:
    return transformers.Seq2SeqTrainingArguments(
        output_dir=str(checkpoints.FOLDER),
        max_steps=settings.steps,
        learning_rate=settings.learning_rate,
        warmup_steps=settings.warmup_steps,
        lr_scheduler_type="linear",
        optim="adamw_torch_fused",
        adam_beta2=0.98,
        per_device_train_batch_size=settings.batch_size,
        per_device_eval_batch_size=settings.batch_size,
        gradient_accumulation_steps=settings.batches_per_update,
        train_sampling_strategy="sequential",
        eval_strategy="steps",
        eval_steps=settings.checkpoint_steps,
        save_steps=settings.checkpoint_steps,
        logging_steps=10,
        logging_nan_inf_filter=False,
        seed=settings.seed,
        use_cpu=not settings.gpus,
        bf16=precision == "bf16",
        dataloader_pin_memory=bool(settings.gpus),
        remove_unused_columns=False,
        label_names=["labels"],
        report_to="none",
        disable_tqdm=True,
    )


def _train(settings: Any, precision: str, kept: checkpoints.Checkpoints) -> None:
    transformers.set_seed(settings.seed)  # for the adapters' first weights
    model = _trainable(settings, precision)
    trainer = transformers.Seq2SeqTrainer(
        model,
        _arguments(settings, precision),
        _collator(model.config),
        _examples(settings.train),
        _examples(settings.dev),
        compute_metrics=_accuracy,
        preprocess_logits_for_metrics=_likeliest,
        callbacks=[kept],
    )
    trainer.model_accepts_loss_kwargs = False  # these models take the count of tokens, but do not divide by it
    trainer.train(resume_from_checkpoint=str(checkpoints.folder_of(kept.saved)) if kept.saved else None)


def _publish(draft: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    draft.replace(folder)


def _draft_of(folder: Path) -> Path:
    draft = folder.with_name(f"draft-{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    return draft


def _save_whole_model(settings: Any, checkpoint: Path) -> int:
    """With the parent's config and tokenizer, and any adapters merged in. Returns the number of parameters."""
    model = _load(settings.parent if settings.lora else checkpoint, _config(settings.parent))
    if settings.lora:
        import peft

        model = peft.PeftModel.from_pretrained(model, str(checkpoint), torch_device="cpu").merge_and_unload()
    draft = _draft_of(Path(settings.weights))
    model.save_pretrained(draft)
    for path in (path for pattern in _TOKENIZER_FILES for path in Path(settings.parent).glob(pattern)):
        shutil.copyfile(path, draft / path.name)
    _publish(draft, Path(settings.weights))
    return int(model.num_parameters())


def _fine_tune(settings: Any) -> None:
    support.check_gpu(settings.gpus)
    precision = arithmetic.resolve(settings.precision, settings.gpus, _config(settings.parent).d_model)
    kept = checkpoints.Checkpoints(settings.steps)
    if kept.saved < settings.steps:
        _train(settings, precision, kept)
    record = support.provenance("transformers", settings.gpus)
    if settings.lora:
        record["versions"]["peft"] = importlib.metadata.version("peft")
    record |= {"precision": precision, "training_seconds": kept.progress.seconds()}
    record |= {"curve": kept.curve, "chosen": [kept.best()]}
    record["parameters"] = _save_whole_model(settings, checkpoints.folder_of(kept.best()))
    support.write_json(support.TRAINING_RECORD, record)


def run() -> None:
    settings = SimpleNamespace(**json.loads(Path(sys.argv[1]).read_bytes()))
    transformers.logging.disable_progress_bar()
    weights, converted = Path(settings.weights), Path(settings.converted)
    if not (support.TRAINING_RECORD.exists() and any(weights.glob("*.safetensors"))):
        _fine_tune(settings)
    shutil.rmtree(checkpoints.FOLDER, ignore_errors=True)
    draft = _draft_of(converted)
    run_converter.convert(weights, draft)
    support.write_json(draft / "family.json", _config(weights).model_type)
    _publish(draft, converted)


if __name__ == "__main__":
    support.main(run, _OUT_OF_MEMORY)
