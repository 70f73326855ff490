"""`python -m groundwatch`."""

from groundwatch.cli import main

main()
