"""A column of numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable, Sequence

from screening.errors import ScreeningError
from screening.formats.text import excerpt


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|[1-9]\d?(?:[{grouping}]\d\d)+[{grouping}]\d{{3}})"  # noqa: RUF001
    return re.compile(rf"[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d{{1,3}})?", re.ASCII)


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN_SIGNS = str.maketrans("\u2212\u00a0\u202f\u2009", "-   ")


def is_number(text: str) -> bool:
    return any(grammar.fullmatch(text.strip().translate(_PLAIN_SIGNS)) for grammar in _GRAMMARS.values())


def read_numbers(texts: Sequence[str], source: str, beside: Iterable[str] = ()) -> list[float]:
    """The whole column decides between a decimal point and a decimal comma, or else the table's cells `beside` it.

    `source` names the column in messages.
    """
    texts = [text.strip().translate(_PLAIN_SIGNS) for text in texts]
    if odd := [text for text in texts if not is_number(text)]:
        raise ScreeningError(f"{source} holds {excerpt(odd[0])}, which is not a number. Correct it.")
    marks = _decimal_marks(texts)
    if len(marks) > 1:
        marks = _decimal_marks([text.strip().translate(_PLAIN_SIGNS) for text in beside if is_number(text)]) or marks
    with_commas = [text for text in texts if "," in text]
    if not marks or (len(marks) > 1 and with_commas):
        raise ScreeningError(
            f"{source} holds {excerpt((with_commas or texts)[0])}, and its commas and points could mark decimals or "
            "thousands. Write its numbers like 1200.5."
        )
    return [float(re.sub(rf"[^-+\deE{marks[0]}]", "", text).replace(",", ".")) for text in texts]


def _decimal_marks(texts: Sequence[str]) -> list[str]:
    return [mark for mark, grammar in _GRAMMARS.items() if all(map(grammar.fullmatch, texts))]
