"""`python -m convir`."""

from convir.cli.main import run_process

if __name__ == "__main__":
    run_process()
