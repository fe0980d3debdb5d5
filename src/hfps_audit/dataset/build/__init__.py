"""`synth`: choose the pairs, render them, split them and store them."""
