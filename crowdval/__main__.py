"""Run the command line as ``python -m crowdval``."""

from crowdval.cli import main

if __name__ == "__main__":
    main(prog_name="crowdval")
