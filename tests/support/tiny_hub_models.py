"""Builds a tiny translator in the layout of each family. Runs inside the runtime, in a folder with pairs.json.

Each learns the pairs by heart through transformers' own tokenizer, so our tokens must be the same to get them back.
The multilingual ones also learn to reverse the words when asked for Spanish or Aymara.
"""

import json
import shutil
from pathlib import Path

import sentencepiece
import torch
import transformers
from transformers.models.m2m_100.modeling_m2m_100 import shift_tokens_right

PAIRS, TEXT = json.loads(Path("pairs.json").read_text())
LAYERS = {
    **{"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64},
    **{"encoder_attention_heads": 2, "decoder_attention_heads": 2, "scale_embedding": True, "init_std": 0.1},
    **{"dropout": 0.0, "attention_dropout": 0.0, "encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0},
    "max_position_embeddings": 512,
}
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))
REVERSED = [" ".join(reversed(source.split())) for source in SOURCES]


def pieces(name, size, kind="bpe", text=TEXT, **options):
    with open(name, "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(text),
            model_writer=file,
            model_type=kind,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            minloglevel=2,
            **options,
        )
    model = sentencepiece.SentencePieceProcessor(model_file=name)
    return [model.id_to_piece(number) for number in range(3, len(model))]


def write_vocabulary(tokens):
    Path("vocab.json").write_text(json.dumps({token: number for number, token in enumerate(dict.fromkeys(tokens))}))


def encoded(tokenizer, sources, targets):
    batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    return batch


def loss_of(model, batch, end):
    """A beam search stops once it has seen a few early ends, so the end must not be a runner-up before its time."""
    output, labels = model(**batch), batch["labels"]
    lead = output.logits[..., end] - output.logits.mean(-1)
    return output.loss + 0.1 * lead[(labels != end) & (labels != -100)].relu().mean()


def learn(name, model, tokenizer, batches):
    optimizer = torch.optim.Adam(
        model.parameters(), 0.01 if model.config.model_type == "t5" else 0.004, betas=(0.9, 0.95)
    )
    for _ in range(1000):
        loss = sum(loss_of(model, batch, tokenizer.eos_token_id) for batch in batches)
        if loss < 0.03:
            break
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step(), optimizer.zero_grad()
        if name == "marian":  # as in opus-mt, whose decoder starts from zeros
            model.get_input_embeddings().weight.data[tokenizer.pad_token_id] = 0
    print(name, _, float(loss))
    assert loss < 0.03, f"{name} has not learnt its pairs"
    model.save_pretrained(name), tokenizer.save_pretrained(name)
    Path(name, "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")


def marian():
    write_vocabulary(["</s>", "<unk>", *pieces("source.spm", 150), *pieces("target.spm", 250), "<pad>"])
    tokenizer = transformers.MarianTokenizer("source.spm", "target.spm", "vocab.json", None, "en", "fr")
    pad = tokenizer.pad_token_id
    config = transformers.MarianConfig(
        vocab_size=pad + 1, pad_token_id=pad, decoder_start_token_id=pad, eos_token_id=0, **LAYERS
    )
    learn("marian", transformers.MarianMTModel(config), tokenizer, [encoded(tokenizer, SOURCES, TARGETS)])
    # opus-mt's configs hold the settings of the search.
    stored = json.loads(Path("marian/config.json").read_text())
    Path("marian/config.json").write_text(json.dumps(stored | {"num_beams": 4, "bad_words_ids": [[pad]]}))


def t5():
    Path("spiece").mkdir()
    pieces("spiece/spiece.model", 200, "unigram", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokenizer = transformers.T5Tokenizer.from_pretrained("spiece")
    config = transformers.T5Config(
        **{"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0},
        vocab_size=len(tokenizer),
        decoder_start_token_id=0,
    )
    config.task_specific_params = {"translation_en_to_de": {}, "translation_en_to_es": {}}
    batches = [
        encoded(tokenizer, [f"translate English to {language}: {source}" for source in SOURCES], targets)
        for language, targets in (("German", TARGETS), ("Spanish", REVERSED))
    ]
    learn("t5", transformers.T5ForConditionalGeneration(config), tokenizer, batches)


def multilingual(name, tokenizer, size, codes):
    batches, tokenizer.src_lang = [], codes[0]
    for tokenizer.tgt_lang, targets in zip(codes[1:], (TARGETS, REVERSED), strict=True):
        batch = encoded(tokenizer, SOURCES, targets)
        batch["decoder_input_ids"] = shift_tokens_right(batch["labels"], tokenizer.pad_token_id, tokenizer.eos_token_id)
        batch["labels"][:, 0] = -100  # the language's token is given, and cannot be guessed
        batches.append(batch)
    model = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(vocab_size=size, **LAYERS))
    learn(name, model, tokenizer, batches)


def m2m100():
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces("sentencepiece.bpe.model", 250)]
    write_vocabulary(tokens)
    tokenizer = transformers.M2M100Tokenizer("vocab.json", "sentencepiece.bpe.model")
    multilingual("m2m100", tokenizer, len(tokens) + 100 + tokenizer.num_madeup_words, ["en", "de", "es"])
    # The published folder lists its languages here, and gives no ids for them.
    languages = list(tokenizer.lang_token_to_id)
    Path("m2m100/special_tokens_map.json").write_text(json.dumps({"additional_special_tokens": languages}))
    Path("m2m100/tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "M2M100Tokenizer"}))
    Path("m2m100/added_tokens.json").unlink(missing_ok=True)


def nllb():
    Path("bpe").mkdir()
    shutil.copy("sentencepiece.bpe.model", "bpe")
    codes = ["eng_Latn", "deu_Latn", "ayr_Latn"]
    tokenizer = transformers.NllbTokenizer.from_pretrained("bpe")
    tokenizer.add_special_tokens({"extra_special_tokens": codes})
    multilingual("nllb", tokenizer, len(tokenizer) + 2, codes)


if __name__ == "__main__":
    for build in (marian, t5, m2m100, nllb):
        torch.manual_seed(1)
        build()
