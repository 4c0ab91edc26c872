"""`python -m airsift`."""

from airsift.cli.main import main

if __name__ == "__main__":
    main()
