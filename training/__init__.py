"""Makes the weights of the model that judges intervals: `make model`."""
