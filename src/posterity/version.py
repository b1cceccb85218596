"""The version, where both the build and any package can read it."""

__version__ = "0.1.0"
