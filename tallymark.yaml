format: 1
append-only: text
