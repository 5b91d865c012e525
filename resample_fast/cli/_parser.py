"""The commands and their flags."""

import argparse
import ast
import csv
import io
import sys
from typing import Any, NoReturn

from resample_fast import __version__
from resample_fast._core.routes import DISTANCES, ROUTES
from resample_fast.cli._methods import METHODS

PROGRAM = "resample-fast"
CSV_OPTIONS = ("separator", "header", "encoding", "decimal", "day_first", "quoting")
MODELS = ("logistic", "forest", "gradient-boosting")
_WORDS = {"true": True, "false": False, "none": None}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: error: {message} (see {self.prog} --help)\n")


def _value(text: str) -> object:
    """A Python literal, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _WORDS.get(text.lower(), text)


def _parameter(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as k_neighbors=3: got {text!r}")
    return name, _value(value)


def _method(text: str) -> str:
    if text not in METHODS and ":" not in text:
        raise argparse.ArgumentTypeError(
            f"invalid choice: {text!r} (choose from {', '.join(METHODS)}, or module:Class)"
        )
    return text


def split_names(text: str) -> list[str]:
    """As in a CSV, quotes keep a comma inside a name."""
    return [name for row in csv.reader(io.StringIO(text, newline="")) for name in row if name]


_COLUMNS: dict[str, Any] = {"type": split_names, "action": "extend", "default": [], "metavar": "A,B"}


def _add_input(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("source", metavar="IN", help="a CSV, Parquet or Feather file, a folder or a glob of parts, or a URI")
    add(
        "--target",
        required=True,
        metavar="COLUMN",
        help="the column of labels; for a multilabel method, A,B,C",
    )
    add("--passthrough", **_COLUMNS, help="columns that are no features, such as ids and free text")
    add("--categorical", **_COLUMNS, help="columns of numbers that are categories, such as postcodes")
    add("--seed", type=int, default=0, help="seeds everything random (default: 0)")
    add("--overwrite", action="store_true", help="replace the output if it exists")
    switch = argparse.BooleanOptionalAction
    add("--progress", action=switch, default=sys.stderr.isatty(), help="show bars (default: in a terminal)")

    add = command.add_argument_group(
        "CSV input", "All but the encoding are detected unless given."
    ).add_argument
    add("--separator", type=lambda text: text.replace(r"\t", "\t"), help=r"one character, or \t for a tab")
    add("--header", action=switch, help="whether the first row of the table names the columns")
    add("--encoding", default="utf-8", help="a Python codec, such as cp1252 (default: utf-8)")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--day-first", action=switch, help="whether 01/02/2024 is in February")
    add("--quoting", choices=("double", "backslash", "none"), help="how a quote in a cell is written")


def _add_resample(command: argparse.ArgumentParser) -> None:
    _add_input(command)
    add = command.add_argument
    add(
        "destination",
        metavar="OUT",
        help="a path or a URI that ends in .parquet, .feather, .csv, .tsv or .csv.gz",
    )
    methods = f"{', '.join(METHODS)}, or your own as module:Class (default: smote)"
    add("--method", type=_method, default="smote", metavar="NAME", help=methods)
    either = command.add_mutually_exclusive_group().add_argument
    size = "rows, or a share of the largest class's, such as 0.1"
    either("--at-least", type=_value, metavar="SIZE", help=f"grow smaller classes to so many {size}")
    either("--at-most", type=_value, metavar="SIZE", help=f"shrink larger classes to so many {size}")
    either(
        "--strategy", type=_value, help="a ratio such as 0.5, a name such as minority, or \"{'yes': 900}\""
    )
    add("--param", type=_parameter, action="append", default=[], metavar="NAME=VALUE", help="of the method")
    add("--numeric", **_COLUMNS, help="columns that are quantities, though they look like codes or ids")
    add("--no-scale", dest="scale", action="store_false", help="compare numbers in their own units")
    add("--memory-limit", metavar="SIZE", help="such as 1GB (default: half of the free memory)")
    add("--provenance", action="store_true", help="add columns that say where each row comes from")
    add("--shuffle", action="store_true", help="write the rows in a random order")
    add("--metric", choices=DISTANCES, help="how rows are compared (default: euclidean)")
    add("--search", choices=ROUTES, help="how neighbours are found (default: exact)")
    add("--scheduler", metavar="ADDRESS", help="run the searches on this Dask cluster")
    add("--part-size", metavar="SIZE", help="make OUT a folder of Parquet parts of this size, such as 256MB")

    add = command.add_argument_group(
        "Holdout", "Resample only the training rows, and keep the rest for testing."
    ).add_argument
    add("--holdout", type=float, metavar="FRACTION", help="the share of each class to hold out, such as 0.2")
    add("--holdout-file", metavar="PATH", help="where those rows go, untouched")
    add("--group", metavar="COLUMN", help="hold out whole groups, such as patients")
    add("--time", metavar="COLUMN", help="hold out the latest rows")


def _add_compare(command: argparse.ArgumentParser) -> None:
    _add_input(command)
    add = command.add_argument
    add("--report", metavar="FILE.html", help="also write one self-contained page with the plots")
    add("--method", type=_method, action="append", metavar="NAME", help="compare just these; repeatable")
    add("--folds", type=int, default=5, help="of the cross-validation (default: 5)")
    add("--repeats", type=int, default=1, help="draw the folds so many times, for narrower intervals")
    add("--model", choices=MODELS, default="logistic", help="the classifier (default: logistic)")
    add("--scoring", default="average_precision", metavar="NAME", help="a scikit-learn scorer, such as f1")
    either = command.add_mutually_exclusive_group().add_argument
    either("--group", metavar="COLUMN", help="keep rows with the same value on one side of each fold")
    either("--time", metavar="COLUMN", help="test on later rows than are trained on")
    add("--positive", metavar="LABEL", help="the class to score (default: the rarest)")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog=PROGRAM, description="Balance the classes of a table, quickly and exactly.")
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    _add_resample(
        command("resample", "resample a Parquet, Feather or CSV file into another, in bounded memory")
    )
    _add_compare(command("compare", "cross-validate samplers on a file, against no sampling"))
    command("demo", "resample real and generated data, and show the time").add_argument(
        "--rows", type=int, default=100_000, help="of the generated set (default: 100,000)"
    )
    command("warm-up", "compile the kernels to disk now, as when building an image")
    return parser
