"""Sparse codes over a learned dictionary, for mediaeval2014's mid-level cues."""

import numpy as np

BLOCK_ROWS = 2048
SAMPLES_PER_ATOM = 200


def learn_dictionary(samples: np.ndarray, atoms: int, seed: int) -> np.ndarray:
    """(atoms, dimensions) unit vectors, for samples of about unit length."""
    from sklearn.decomposition import MiniBatchDictionaryLearning

    learner = MiniBatchDictionaryLearning(
        atoms, alpha=0.15, max_iter=1, batch_size=256, max_no_improvement=None, random_state=seed
    )
    dictionary = learner.fit(samples).components_
    return (dictionary / np.maximum(np.linalg.norm(dictionary, axis=1, keepdims=True), 1e-9)).astype(np.float32)


def encode(samples: np.ndarray, dictionary: np.ndarray, nonzeros: int) -> np.ndarray:
    """Orthogonal matching pursuit on all rows at once; scikit-learn's loops over them in Python."""
    chosen = np.empty((len(samples), 0), int)
    residual, weights = samples, np.empty((len(samples), 0, 1))
    for step in range(1, nonzeros + 1):
        fit = np.abs(residual @ dictionary.T)
        np.put_along_axis(fit, chosen, -1, axis=1)
        chosen = np.column_stack([chosen, fit.argmax(axis=1)])
        atoms = dictionary[chosen]
        gram = atoms @ atoms.mT + 1e-6 * np.eye(step, dtype=np.float32)
        weights = np.linalg.solve(gram, atoms @ samples[:, :, None])
        residual = samples - (weights * atoms).sum(axis=1)
    codes = np.zeros((len(samples), len(dictionary)), np.float32)
    np.put_along_axis(codes, chosen, weights[:, :, 0], axis=1)
    return codes


def pooled_code(samples: np.ndarray, dictionary: np.ndarray, nonzeros: int, pooling: str) -> np.ndarray:
    """How much each atom is used: its largest weight, or the root of its mean weight."""
    blocks = (samples[start : start + BLOCK_ROWS] for start in range(0, len(samples), BLOCK_ROWS))
    codes = (np.abs(encode(block, dictionary, nonzeros)) for block in blocks)
    if pooling == "max":
        return np.max([block.max(axis=0) for block in codes], axis=0)
    return np.sqrt(np.sum([block.sum(axis=0) for block in codes], axis=0) / len(samples))
