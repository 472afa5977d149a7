"""One reader a format, each from a JSON record to the events of `model.transcripts`."""
