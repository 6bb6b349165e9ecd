"""Finding columns by name, as people and model libraries write them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from paribus.data.arguments.checks import preview


def tidy(text: Any) -> str:
    """Text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", str(text)).strip()


class Names:
    """The columns of a table. A name that is not there exactly may differ in case and spaces."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = list(columns)
        self._alike = defaultdict(list)
        for column in self._columns:
            self._alike[loose(column)].append(column)

    def get(self, name: Any) -> str | None:
        alike = self._alike.get(loose(name), [])
        if str(name) in alike:
            return str(name)
        if len(alike) > 1:
            raise ValueError(f"{name!r} could be any of the columns {preview(alike)}.")
        return alike[0] if alike else None

    def find(self, name: str, flag: str) -> str:
        if (found := self.get(name)) is not None:
            return found
        if len(self._columns) == 1:
            raise ValueError(
                f"{flag} names {name!r}, but the only column is {self._columns[0][:40]!r}. Check "
                "--separator, --skip-rows and, for a workbook, --sheet."
            )
        closest = get_close_matches(name, self._columns, n=3) or self._columns
        several = f" For several, repeat {flag}." if "," in name else ""
        raise ValueError(
            f"{flag} names {name!r}, which is not a column here. "
            f"Try one of {preview(closest)}.{several}"
        )

    def find_all(self, names: Iterable[str] | None, flag: str) -> list[str]:
        return [self.find(name, flag) for name in names or ()]


def label_among(labels: Iterable[Any], text: str, flag: str) -> Any:
    """The class or level that an option's text names."""
    by_text = {str(label): label for label in labels}
    if (found := Names(by_text).get(text)) is None:
        raise ValueError(f"{flag} names {text!r}, which is none of {preview(by_text)}.")
    return by_text[found]


def loose(name: Any) -> str:
    # LightGBM stores a space as an underscore.
    return "_".join(tidy(name).casefold().split())
