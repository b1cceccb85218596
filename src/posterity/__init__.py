"""Bayesian inference from textbook notation."""
