"""Files, frames and dicts as named columns, converted when the model says what each must hold."""

from posterity.data.column import Column, Labels
from posterity.data.dataset import Dataset
from posterity.data.files import read_text
from posterity.data.sources import read
from posterity.data.wanted import Wanted

__all__ = ["Column", "Dataset", "Labels", "Wanted", "read", "read_text"]
