"""CSV tables, as spreadsheets write and read them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_input

MAX_CSV_BYTES = 10_000_000
MAX_HEADER_LINE = 20
DELIMITERS = ",;\t|"
FORMULA_PREFIXES = tuple("=+-@\t\r")


def read_csv_rows(path: Path, required_columns: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the cells of each row that is not empty. Column names are in lower case, with underscores.

    The header is the first line that names a required column, and it determines the delimiter.
    """
    try:
        lines = io.StringIO(read_input(path, MAX_CSV_BYTES).decode("utf-8-sig"), newline=None).readlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: expected a CSV file in UTF-8") from error
    required = list(required_columns)
    try:
        header_index, delimiter, columns = _find_header(lines[:MAX_HEADER_LINE], required)
        if missing := [name for name in required if name not in columns]:
            raise InputError(f"{path}: column '{missing[0]}' is missing: the header must name {', '.join(required)}")
        if repeated := [name for name in columns if name and columns.count(name) > 1]:
            raise InputError(f"{path}: the header has column '{repeated[0]}' twice")
        reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
        for cells in ([cell.strip() for cell in row] for row in reader):
            line_number = header_index + 1 + reader.line_num
            if any(cells[len(columns) :]):
                raise InputError(f"{path}: line {line_number}: {len(cells)} values for {len(columns)} columns")
            if any(cells):
                yield line_number, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}: invalid CSV: {error}") from error


def format_csv_row(values: Iterable[object]) -> str:
    """One line. Text is quoted, and gets a leading apostrophe if a spreadsheet would evaluate it as a formula."""
    line = io.StringIO()
    cells = (
        f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_PREFIXES) else value for value in values
    )
    csv.writer(line, quoting=csv.QUOTE_STRINGS, lineterminator="\n").writerow(cells)
    return line.getvalue()


def _find_header(lines: list[str], required: list[str]) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines):
        delimiter = max(DELIMITERS, key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        columns = [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]
        if set(required) & set(columns):
            return index, delimiter, columns
    return 0, DELIMITERS[0], []
