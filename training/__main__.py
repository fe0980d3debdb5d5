"""Renders the scenes, trains the model, and writes its weights and the examples for its test.

python -m training [--scenes N] [--seed N] [--cache FILE]
"""

import argparse
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from hfps_audit.motion.network import WEIGHTS

from .examples import joined, scene_examples

HELD_OUT = Path(__file__).parents[1] / "tests" / "motion" / "held_out.npz"
_TRAINING_SERIES, HELD_OUT_SERIES = 0, 1  # the first part of each scene's seed
_HELD_OUT_SCENES = 120
_EPOCHS = 60


def rendered(series, scenes):
    with Pool() as pool:
        return joined(pool.map(scene_examples, [(series, at) for at in range(scenes)], 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenes", type=int, default=2400)
    parser.add_argument("--seed", type=int, default=0, help="of the training, not of the scenes")
    parser.add_argument("--cache", type=Path, help="an .npz file that keeps the measurements")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        examples = dict(np.load(options.cache))
    else:
        np.savez_compressed(HELD_OUT, **rendered(HELD_OUT_SERIES, _HELD_OUT_SCENES))
        examples = rendered(_TRAINING_SERIES, options.scenes)
        if options.cache:
            np.savez(options.cache, **examples)

    from .fit import fit  # PyTorch's threads must not exist when the workers are forked

    np.savez(WEIGHTS, **fit(examples, options.seed, _EPOCHS))


if __name__ == "__main__":
    main()
