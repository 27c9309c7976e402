"""The arithmetic that CTranslate2 has on a device."""


def compute_type_on(device: str, wanted: str) -> str:
    """A GPU without the wanted type, such as a P100 without int8, is still faster in 32 bits than the CPU is."""
    import ctranslate2

    return wanted if wanted in ("default", *ctranslate2.get_supported_compute_types(device)) else "float32"
