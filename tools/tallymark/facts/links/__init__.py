"""Follow links through the files of a tree, and through the sites that are built from them."""
