"""`python -m blicketlab`."""

from blicketlab.cli import main

if __name__ == "__main__":
    main()
