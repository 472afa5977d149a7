"""The layouts in which people write entries. Each reader yields Openings, so nothing after it knows a layout."""
