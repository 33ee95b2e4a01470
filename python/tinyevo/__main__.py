"""`python -m tinyevo`, for where the command is not on the PATH."""

from tinyevo.cli import main

if __name__ == "__main__":
    main()
