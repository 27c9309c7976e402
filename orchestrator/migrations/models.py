"""Brings an exported model's model.json to today's format."""

from typing import Any


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Models of format 1 list no routes. They knew English speech, English into German, or names into English."""
    if stored["format"] > 1:
        return stored
    is_tagged = isinstance(stored.get("spec"), dict) and stored["spec"].get("multilingual")
    names = [(code, "en", code if is_tagged else None) for code in stored.get("languages", [])]
    routes = {"recognition": [("en", "en", None)], "transliteration": names}
    return {"routes": routes.get(str(stored.get("task")), [("en", "de", None)])} | stored
