"""The page: one file that loads nothing. `markup.tag` makes all of it, and escapes whatever it did not make."""
