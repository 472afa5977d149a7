"""The parsers of transcript formats. Each turns a JSON record into the events of `model.transcripts`."""
