"""Which compounds a search or an export takes."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.api.windows import Window, window
from screening.chem.elements import SYMBOLS
from screening.chem.formulas import atoms_of
from screening.cims.peaks.labels import capitalised
from screening.errors import ScreeningError
from screening.lake.catalog import Catalog
from screening.lake.reader import Reader
from screening.lake.schema import TABLES

Formula = frozenset[tuple[str, int]]

_ORDERINGS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_SIGNS = {"==": "=", "=<": "<=", "=>": ">="}
_CONDITION = re.compile(r"\s*(.+?)\s*(<=|>=|=<|=>|!=|==|=|<|>)\s*(.*?)\s*", re.DOTALL)
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"
_THOUSANDS_OR_DECIMALS = r"^[-+]?[1-9]\d{0,2},\d{3}$"


class Condition(NamedTuple):
    column: str
    sign: str
    value: str


@dataclass(frozen=True)
class Filters:
    """A compound must pass all that are set. One that lacks the value asked about does not pass."""

    mass: Window | None = None
    formula: frozenset[Formula] | None = None
    elements: frozenset[str] | None = None
    require: frozenset[str] | None = None
    min_confidence: float | None = None
    retention_index: Window | None = None
    where: tuple[Condition, ...] | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any], catalogs: Iterable[Catalog]) -> Self:
        """From the keywords of a verb, for use on these lakes."""
        readers: dict[str, Callable[[Any], Any]] = {
            "mass": lambda value: window(value, "a mass window", "180:200", single=0.5),
            "formula": lambda value: frozenset(map(_formula, re.split("[,;]", _joined(value)))),
            "elements": _elements,
            "require": _elements,
            "min_confidence": _confidence,
            "retention_index": lambda value: window(value, "a retention-index window", "1200:1300"),
            "where": lambda value: _conditions(value, catalogs),
        }
        if unknown := given.keys() - readers.keys():
            raise ScreeningError(f"There is no option '{min(unknown)}': the filters are {', '.join(readers)}.")
        asked = {name: value for name, value in given.items() if value is not None}
        for name in "where", "require":  # These lists add conditions; the others list what is allowed.
            if _is_empty(asked.get(name)):
                del asked[name]
        if empty := [name for name, value in asked.items() if _is_empty(value)]:
            raise ScreeningError(f"The filter {empty[0]} is an empty list, which nothing passes: give values, or None.")
        return cls(**{name: readers[name](value) for name, value in asked.items()})

    def __bool__(self) -> bool:
        return any(getattr(self, field.name) is not None for field in fields(self))

    @property
    def by_formula(self) -> bool:
        return bool(self.formula or self.elements or self.require)

    def rows(self, reader: Reader, partition: int) -> np.ndarray:
        """The rows of one partition that pass."""
        spans = {"exact_mass": self.mass, "retention_index": self.retention_index}
        conditions = self.where or ()
        columns = (
            [name for name in spans if spans[name]] + ["formula"] * self.by_formula + ["nominal_mass"] * bool(self.mass)
        )
        compounds = reader.table("compounds", partition, columns + [each.column for each in conditions])
        keep = np.ones(len(compounds), bool)
        for name, span in spans.items():
            if span:
                values = compounds[name].to_numpy()
                if name == "exact_mass" and "nominal_mass" in compounds.column_names:  # A record's bare MW.
                    values = np.where(np.isnan(values), _as_numbers(compounds["nominal_mass"].cast("str")), values)
                keep &= (values >= span[0]) & (values <= span[1])
        if self.by_formula:
            formulas = pc.dictionary_encode(compounds["formula"].combine_chunks(), null_encoding="encode")
            allowed = [self.allows(formula) for formula in formulas.dictionary.to_pylist()]
            keep &= np.array(allowed, bool)[formulas.indices.to_numpy()]
        choices: dict[str, np.ndarray] = {}
        for condition in conditions:
            if condition.sign == "=":
                choices[condition.column] = choices.get(condition.column, False) | _holds(condition, compounds)
            else:
                keep &= _holds(condition, compounds)
        rows = compounds["row"].to_numpy()[np.logical_and.reduce([keep, *choices.values()])]
        if self.min_confidence is None or reader.catalog.manifest.measured:
            return rows
        return np.intersect1d(rows, _confident_rows(reader, partition, self.min_confidence))

    def allows(self, text: str | None) -> bool:
        """Whether a formula passes the filters on formulas and elements."""
        formula = _counted(text or "")
        present = {"H" if symbol == "D" else symbol for symbol, _ in formula}
        return (
            bool(present)
            and formula in (self.formula or [formula])
            and (self.require or present) <= present <= (self.elements or present) | (self.require or set())
        )


def _confident_rows(reader: Reader, partition: int, lowest: float) -> np.ndarray:
    if "ei" in reader.catalog.missing.get(partition, ()):
        return np.empty(0, np.int64)
    spectra = reader.table("spectra", partition, ["confidence"])
    if 0 < len(spectra) == spectra["confidence"].null_count:
        raise ScreeningError(
            f"The model of {reader.catalog.store.root} gives no confidence: leave out --min-confidence."
        )
    return spectra["row"].to_numpy()[spectra["confidence"].to_numpy() >= np.float32(lowest)]


def _holds(condition: Condition, compounds: pa.Table) -> np.ndarray:
    if condition.column not in compounds.column_names:  # another input brought that column
        return np.full(len(compounds), condition.sign == "!=")
    column = compounds[condition.column]
    if condition.sign in _ORDERINGS:
        return _ORDERINGS[condition.sign](numbers_in(compounds, condition.column), float(condition.value))
    texts, value = _as_texts(column), condition.value
    if value.lower() in ("true", "false"):  # Excel writes TRUE, and Python True.
        texts, value = pc.utf8_lower(texts), value.lower()
    equal = pc.equal(texts, value).to_numpy()
    if pa.types.is_floating(column.type) and re.match(_NUMBER, value):
        equal = column.to_numpy() == float(value)
    elif condition.column not in ("id", "name") and re.match(_PLAIN_NUMBER, value):
        equal = _as_numbers(texts, _PLAIN_NUMBER) == float(value)  # 5 equals 5.0, but a code such as 007 is text.
    return equal if condition.sign == "=" else ~equal


def numbers_in(compounds: pa.Table, column: str) -> np.ndarray:
    """NaN where a compound has no number there."""
    if column not in compounds.column_names:
        return np.full(len(compounds), np.nan)
    if pa.types.is_float64(compounds[column].type):
        return compounds[column].to_numpy()
    texts = _as_texts(compounds[column])
    if len(unclear := texts.filter(pc.match_substring_regex(texts, _THOUSANDS_OR_DECIMALS))):
        raise ScreeningError(
            f"The column {column} holds {unclear[0]}, whose comma could mark decimals or thousands: "
            "write its numbers like 1200.5 in the input."
        )
    return _as_numbers(pc.replace_substring(texts, ",", "."))


def column_named(column: str, catalogs: Iterable[Catalog]) -> str:
    """The column of `compounds` that a user means, in any letter case."""
    known = [*TABLES["compounds"].schema.names, *(name for each in catalogs for name in each.user_columns)]
    spellings = [name for name in known if name.lower() in (column.lower(), f"input_{column.lower()}")]
    if not spellings:
        raise ScreeningError(f"There is no column '{column}': choose from {', '.join(dict.fromkeys(known))}.")
    return column if column in known else spellings[0]


def _as_texts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))


def _as_numbers(texts: pa.ChunkedArray, pattern: str = _NUMBER) -> np.ndarray:
    return pc.if_else(pc.match_substring_regex(texts, pattern), texts, "nan").cast(pa.float64()).to_numpy()


def _conditions(given: Any, catalogs: Iterable[Catalog]) -> tuple[Condition, ...]:
    if isinstance(given, Mapping):
        if any(map(_is_empty, given.values())):
            raise ScreeningError("A condition has an empty list of values, which nothing passes: give values.")
        triples = [(column, "=", str(value)) for column in given for value in several(given[column])]
    else:
        triples = []
        for text in several(given):
            if not (found := _CONDITION.fullmatch(str(text))):
                raise ScreeningError(f"Cannot read the condition {text!r}: write it like use=drug or 'logp<3'.")
            triples.append((found[1], _SIGNS.get(found[2], found[2]), re.sub(r"^(['\"])(.*)\1$", r"\2", found[3])))
    conditions = []
    for column, sign, value in triples:
        column = column_named(column, catalogs)
        if sign in _ORDERINGS and not re.match(_NUMBER, value):
            raise ScreeningError(f"'{sign}' compares numbers, and {value!r} is not one: write it like 2.5.")
        conditions.append(Condition(column, sign, value))
    return tuple(conditions)


def _confidence(value: Any) -> float:
    if not isinstance(value, int | float | np.number) or not 0 <= value <= 1:
        raise ScreeningError(f"The confidence is an expected cosine: give a number from 0 to 1, not {value!r}.")
    return float(value)


def _elements(value: Any) -> frozenset[str]:
    words = re.findall(r"[^\s,;]+", _joined(value)) or [""]
    if "SI" in words:
        raise ScreeningError("SI could be silicon, or sulfur and iodine: write Si, or S,I.")
    return frozenset(symbol for word in words for symbol, _ in _formula(word))


def _formula(text: str) -> Formula:
    plain = "".join(unicodedata.normalize("NFKC", text).split())
    for spelling in plain, capitalised(plain):
        if re.fullmatch(r"([A-Z][a-z]?\d*)+", spelling):
            formula = _counted(spelling)
            if all(symbol in (*SYMBOLS, "D") for symbol, _ in formula):
                return formula
    raise ScreeningError(f"Cannot read {text!r} as elements: write them like C8H10N4O2 or C,H,Cl.")


@lru_cache(1 << 16)  # Partitions share most of their formulas.
def _counted(formula: str) -> Formula:
    counts: Counter[str] = Counter()
    for symbol, count in atoms_of(formula):
        counts[symbol] += count
    return frozenset(counts.items())


def _is_empty(value: Any) -> bool:
    return isinstance(value, tuple | list | set | dict) and not value


def several(value: Any) -> list[Any]:
    """An option that takes one value or a list."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _joined(value: Any) -> str:
    return ",".join(map(str, several(value)))
