"""CTranslate2's arithmetic on a GPU, with a stand-in for its Translator."""

import math
from types import SimpleNamespace

import ctranslate2
import pytest

from orchestrator.toolkits.decoding.decoders import CTranslate2Decoder, Search


def decoded_in(monkeypatch, tmp_path, *, gpus=1, supported=("float16", "int8"), score_in_half=-1.0, **options):
    def translator(_folder, device, compute_type, **_):
        result = SimpleNamespace(hypotheses=[[compute_type]], scores=[score_in_half if "16" in compute_type else -1.0])
        return SimpleNamespace(device=device, translate_batch=lambda inputs, **_: [result] * len(inputs))

    monkeypatch.setattr(ctranslate2, "Translator", translator)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: gpus)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda _: {"float32", *supported})
    monkeypatch.setattr("orchestrator.toolkits.runtime.load_cuda_libraries", lambda: None)
    return CTranslate2Decoder(tmp_path, **options).search([["a"]], Search(1, 5))[0][0].tokens[0]


@pytest.mark.parametrize(
    ("case", "wanted"),
    [
        ({}, "float16"),
        ({"compute_type": "float32"}, "float16"),
        ({"half_on_gpu": False}, "default"),
        ({"gpus": 0}, "default"),
        ({"compute_type": "int8"}, "int8"),
        ({"supported": ()}, "float32"),
        ({"score_in_half": math.nan}, "default"),
    ],
)
def test_a_gpu_decodes_in_float16_where_that_is_asked_and_works(monkeypatch, tmp_path, case, wanted):
    assert decoded_in(monkeypatch, tmp_path, **{"half_on_gpu": True} | case) == wanted
