format: 1
watch: [entries, invariants]
