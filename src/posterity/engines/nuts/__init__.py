"""The No-U-Turn sampler, on a compiled density."""

from .sampler import Sampler, sample, sampling

__all__ = ["Sampler", "sample", "sampling"]
