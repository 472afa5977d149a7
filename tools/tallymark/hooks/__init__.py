"""The checker where others meet it: before a push, and in a reader's fresh clone."""
