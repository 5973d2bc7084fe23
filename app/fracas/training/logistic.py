"""Logistic regression that is drawn towards given weights."""

import numpy as np
from scipy.optimize import minimize

from fracas.model.fusion import sigmoid


def fit_logistic(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    pull: np.ndarray,
    *,
    min_slope: float | None = None,
    evenness: float = 0.0,
) -> np.ndarray:
    """The slopes and then the bias, each drawn towards `start` as strongly as `pull` says."""
    x = np.column_stack([x, np.ones(len(x))])

    def loss(fit: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = x @ fit, fit - start
        uneven = np.append(fit[:-1] - fit[:-1].mean(), 0)
        value = weights @ (np.logaddexp(0, odds) - y * odds) + pull @ away**2 + evenness * uneven @ uneven
        return value, x.T @ (weights * (sigmoid(odds) - y)) + 2 * (pull * away + evenness * uneven)

    bounds = [(min_slope, None)] * (x.shape[1] - 1) + [(None, None)]
    return minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
