"""Trained SVMs as plain arrays, evaluated without scikit-learn."""

from dataclasses import dataclass

import numpy as np

BLOCK_ROWS = 1024


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, a)[:, None] - 2 * a @ b.T + np.einsum("ij,ij->i", b, b)


@dataclass(frozen=True)
class Classifier:
    """One SVM for each partition of the feature space; a vector is scored by that of its nearest centre."""

    mean: np.ndarray  # (features,)
    scale: np.ndarray  # (features,)
    centres: np.ndarray  # (partitions, features)
    biases: np.ndarray  # (partitions,)
    vectors: np.ndarray  # (n, features) support vectors, or one weight vector a partition if linear
    weights: np.ndarray  # (n,)
    owners: np.ndarray  # (n,) the partition of each vector
    gamma: np.ndarray  # (1,) of the RBF kernel; 0 for a linear one

    @classmethod
    def linear(cls, weights: np.ndarray, bias: float) -> "Classifier":
        zeros, vectors = np.zeros(len(weights)), np.array([weights], float)
        return cls(zeros, zeros + 1, zeros[None], np.array([bias]), vectors, np.ones(1), np.zeros(1, int), np.zeros(1))

    def decide(self, features: np.ndarray) -> np.ndarray:
        """(rows, features) to (rows,); higher is more violent."""
        decisions = np.empty(len(features))
        for start in range(0, len(features), BLOCK_ROWS):
            block = ((features[start : start + BLOCK_ROWS] - self.mean) / self.scale).astype(np.float32)
            nearest = squared_distances(block, self.centres).argmin(axis=1)
            for partition in np.unique(nearest):
                rows, own = np.flatnonzero(nearest == partition), self.owners == partition
                kernel = self._kernel(block[rows], self.vectors[own].astype(np.float32))
                decisions[start + rows] = kernel @ self.weights[own] + self.biases[partition]
        return decisions

    def _kernel(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.exp(-float(self.gamma[0]) * squared_distances(a, b)) if self.gamma[0] else a @ b.T
