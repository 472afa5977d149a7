"""Testing the checks themselves: on planted faults, and on what really happened."""
