"""How things are written in a record. Pure functions that the parser, the rules and the editors share."""
