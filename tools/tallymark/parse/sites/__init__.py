"""Read the settings of documentation sites as data, and work out which address each of their pages has."""
