"""`tallymark witness`: plant faults in scratch clones, to show that each check can fail."""
