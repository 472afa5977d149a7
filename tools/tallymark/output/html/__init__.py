"""The HTML page that `report` writes: a single file that loads nothing.

Every element is built with `markup.tag`, which escapes all content that is not already `Markup`.
"""
