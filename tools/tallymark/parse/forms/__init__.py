"""The layouts in which people write entries. Each yields `DetectedEntry` values, so later code needs no layout."""
