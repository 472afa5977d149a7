"""`audit`: what an agent said it did, against what its transcript shows."""
