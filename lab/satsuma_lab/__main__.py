"""The entry point of the `satsuma` command."""

import sys

INTERRUPTED = 130


def main() -> None:
    try:
        from satsuma_lab import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
