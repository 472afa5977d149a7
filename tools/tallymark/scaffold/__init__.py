"""`tallymark init`: the starter files, the bundle and their templates."""
