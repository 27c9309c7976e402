# Stands in for IMS-Speech, the web service that the thesis used as its second recognizer.
type: whisper
hub_id: openai/whisper-small
