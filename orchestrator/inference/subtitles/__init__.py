"""Reading, laying out, translating and writing subtitles."""
