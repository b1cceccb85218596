"""Posteriors worked out with NumPy and SciPy alone, to hold fits against."""

import numpy as np
from scipy import stats
from scipy.special import softmax

import posterity as po


def model(text):
    return po.Model(text.replace("; ", "\n"))


def fit(text, data, method="nuts"):
    return model(text).fit(data, method=method, seed=1, checks=False)


def assert_agrees(found, mean, sd):
    """Within 4.5 Monte Carlo errors in the mean, and 8% in the sd."""
    gap = np.abs(found.mean() - mean)
    assert np.all(gap <= 4.5 * found.mcse() + 1e-3 * np.asarray(sd) + 1e-12), (found.mean(), mean)
    np.testing.assert_allclose(found.sd(), sd, rtol=0.08, atol=1e-9)


def assert_scores(loo, expected):
    """Importance sampling errs most on the odd influential row, so the average error is judged."""
    assert np.abs(loo.pointwise - expected).mean() < 0.03, loo.pointwise - expected


class Grid:
    """A posterior by the midpoint rule. `log_density` gets one array for each range."""

    def __init__(self, log_density, *ranges, points=120):
        middles = (np.arange(points) + 0.5) / points
        sides = [low + (high - low) * middles for low, high in ranges]
        self.points = [x.reshape(-1, 1) for x in np.meshgrid(*sides)]
        self.weights = softmax(np.ravel(log_density(*self.points)))

    def moments(self, means, variances=0):
        """The mean and sd of something, given its mean and variance at each point."""
        means, variances = np.broadcast_arrays(means, variances)
        mean = self.weights @ means
        return mean.squeeze(), np.sqrt(self.weights @ ((means - mean) ** 2 + variances)).squeeze()

    def left_out(self, likelihoods):
        """Each row's leave-one-out score, given its likelihood at each point."""
        return -np.log(self.weights @ (1 / likelihoods))


def total(terms):
    """Over the rows, at each point of a grid."""
    return terms.sum(-1, keepdims=True)


def conditioned(covariance, noise, y, mean=0):
    """A normal vector whose first elements are seen with noise: log evidence, means, variances."""
    n, mean = len(y), np.broadcast_to(mean, len(covariance))
    seen = covariance[:n, :n] + np.diag(np.broadcast_to(noise, n) ** 2)
    gain = np.linalg.solve(seen, covariance[:n]).T
    evidence = stats.multivariate_normal.logpdf(y, mean[:n], seen)
    return evidence, mean + gain @ (y - mean[:n]), np.diag(covariance - gain @ covariance[:n])


def with_hyperpriors(covariance, priors, noise, y, mean=0, points=40):
    """The same, averaged over the arguments of `covariance`: their grid, means and variances."""
    found = []

    def log_density(*values):
        found.extend(conditioned(covariance(*x), noise, y, mean) for x in np.hstack(values))
        prior = sum(law.logpdf(x) for law, x in zip(priors, values, strict=True))
        return prior.ravel() + [each[0] for each in found]

    grid = Grid(log_density, *(law.interval(0.9999) for law in priors), points=points)
    return grid, *(np.array([each[i] for each in found]) for i in (1, 2))


def same(labels):
    """The covariance of one standard normal for each label."""
    return np.equal.outer(labels, labels) * 1.0
