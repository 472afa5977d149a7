"""`tallymark history`: run the checker on earlier commits."""
