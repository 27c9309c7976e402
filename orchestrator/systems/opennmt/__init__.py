"""Translation and transliteration models that OpenNMT-py trains."""
