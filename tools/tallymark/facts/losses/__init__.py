"""Find the frozen entries that earlier commits of the default branch deleted or changed."""
