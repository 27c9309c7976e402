"""Translation over HTTP, with LibreTranslate's API."""
