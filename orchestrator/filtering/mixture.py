"""Sets a cut without labels, by comparing the corpus with pairs that were spoiled on purpose.

The corpus is a mixture of good pairs and of an unknown share that is spoiled in the same way. Wherever there are no
good pairs, its density is that share of the spoiled pairs' density. So the ratio of the two densities is fitted as
share + exp(weights · features), whose second term stands for the good pairs.
"""

import numpy as np

_FIRST_GUESS, _PLAIN_GUESS, _MIN_SHARE, _MAX_SHARE = 0.1, 0.5, 0.001, 0.8
_RIDGE = 1.0


def _share(real: np.ndarray, spoiled: np.ndarray, is_plain: bool) -> float:
    """From both kinds of pair's scores. Hardly a good pair is among the worst of the spoiled ones.

    That holds only as far as the scores tell pairs apart at all, so weak models get a smaller share and drop less.
    """
    worst = 0.75 if is_plain else 0.5
    share = min(_MAX_SHARE, float(np.mean(real < np.quantile(spoiled, worst))) / worst)
    clarity = min(1, float(np.mean(real > np.quantile(spoiled, 0.98))) / (1 - share))
    # Real truncations crowd in a part of the range of ours, where they are denser than their share says.
    return max(_MIN_SHARE, share * (2 * clarity**10 if is_plain else min(1, 1.25 * clarity) ** 3))


class Mixture:
    def __init__(self, real: np.ndarray, spoiled: np.ndarray, is_plain: bool) -> None:
        """A plain fault is one that hardly a good pair resembles, so that we can reach further for it."""
        both = np.vstack([real, spoiled])
        self._mean, self._spread = both.mean(axis=0), both.std(axis=0) + 1e-3
        rows, is_real = self._scaled(both), np.arange(len(both)) < len(real)
        weights = _fit(rows, is_real, _PLAIN_GUESS if is_plain else _FIRST_GUESS, np.zeros(rows.shape[1]))
        self.share = _share(rows[is_real] @ weights, rows[~is_real] @ weights, is_plain)
        self._weights = _fit(rows, is_real, self.share, weights)

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return np.column_stack([(features - self._mean) / self._spread, np.ones(len(features))])

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """That each pair is good, and not spoiled."""
        return self._scaled(features) @ self._weights - np.log(self.share)


def _fit(rows: np.ndarray, is_real: np.ndarray, share: float, weights: np.ndarray) -> np.ndarray:
    """Fisher scoring, from the given weights."""

    def likelihood(weights: np.ndarray) -> float:
        log_ratios = np.logaddexp(np.log(share), rows @ weights)
        return float(log_ratios[is_real].sum() - np.logaddexp(0, log_ratios).sum() - _RIDGE / 2 * weights @ weights)

    best = likelihood(weights)
    for _ in range(30):
        good = np.exp(np.minimum(rows @ weights, 30))
        chances, slopes = (share + good) / (1 + share + good), good / (share + good)
        gradient = rows.T @ ((is_real - chances) * slopes) - _RIDGE * weights
        curvature = (rows.T * (chances * (1 - chances) * slopes**2)) @ rows + _RIDGE * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient)
        tries = ((likelihood(weights + size * step), weights + size * step) for size in (1, 0.3, 0.1))
        if not (better := next((each for each in tries if each[0] > best + 0.02), None)):
            break
        best, weights = better
    return weights
