"""Arguments that several commands share."""

from argparse import ArgumentParser
from pathlib import Path


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="settings; see docs/configuration.md"
    )
    parser.add_argument(
        "--config-dir",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder laid out like conf/",
    )
