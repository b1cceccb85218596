"""Effective sample size by Geyer's (1992) initial monotone sequence, over several chains."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Chains that mix well are settled within a few lags, which cost far less than a transform.
_DIRECT_LAGS = (6, 14, 40)


def effective_size(series: Floats) -> Floats:
    """The effective size of each series, given as (series, chain, draw). Overwrites them.

    A constant series counts in full.
    """
    count, chains, draws = series.shape
    means = series.mean(axis=2)
    series -= means[..., None]
    between = means.var(axis=1, ddof=1)
    times = np.ones(count)
    pending = np.arange(count)
    covariances = np.empty((count, 0))
    usable_lags = max((draws - 3) // 2, 0) * 2 + 2

    for lags in (*_DIRECT_LAGS, usable_lags):
        lags = min(lags, usable_lags)
        if lags <= _DIRECT_LAGS[-1]:
            more = [_covariance(series, lag) for lag in range(covariances.shape[1], lags)]
            covariances = np.column_stack([covariances, *more])
        else:
            covariances = _all_covariances(series)[:, :lags]
        variance = covariances[:, 0] + between[pending]
        constant = variance == 0
        within = covariances[:, :1] * (draws / (draws - 1))
        correlations = 1 - (within - covariances) / np.where(constant, 1, variance)[:, None]
        time, ended = _correlation_time(correlations)
        times[pending] = np.where(constant, 1, np.maximum(time, 1 / np.log10(chains * draws)))
        going = ~(ended | constant)
        if lags == usable_lags or not going.any():
            break
        pending, series, covariances = pending[going], series[going], covariances[going]
    return np.asarray(chains * draws / times)


def _covariance(centred: Floats, lag: int) -> Floats:
    _, chains, draws = centred.shape
    total = np.vecdot(centred[..., : draws - lag], centred[..., lag:]).sum(axis=1)
    return np.asarray(total / (chains * draws))


def _all_covariances(centred: Floats) -> Floats:
    draws = centred.shape[2]
    length = 1 << (2 * draws - 1).bit_length()
    spectrum = np.fft.rfft(centred, length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    return np.asarray(np.fft.irfft(power, length) / draws)


def _correlation_time(correlations: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The sum over lags up to the first pair that is not positive, and whether there was one."""
    correlations[:, 0] = 1
    even = correlations[:, 0::2]
    pairs = even + correlations[:, 1::2]
    ended = np.any(pairs <= 0, axis=1)
    end = np.where(ended, (pairs <= 0).argmax(axis=1), pairs.shape[1] - 1)
    before_end = np.arange(pairs.shape[1]) < end[:, None]
    total = (np.minimum.accumulate(pairs, axis=1) * before_end).sum(axis=1)
    # Half of the last pair lowers the estimate's variance when chains are antithetic.
    rows = np.arange(len(end))
    last = np.where(pairs[rows, end] >= 0, even[rows, end], np.maximum(even[rows, end], 0))
    return 2 * total - 1 + last, ended
