"""`python -m posterity` is the `posterity` command."""

from .cli import main

main()
