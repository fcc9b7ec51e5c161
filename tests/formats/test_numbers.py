import pytest

from screening.errors import ScreeningError
from screening.formats.numbers import read_numbers


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1.234", " 5 ", "1e3", ".5", "\u22122"], [1.234, 5, 1000, 0.5, -2]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234.567,5"], [1234, 1234567.5]),
        (["1 234,5", "1\u00a0000", "1'000", "3,5E+05"], [1234.5, 1000, 1000, 350000]),
        (["12,34,567.5"], [1234567.5]),
        ([], []),
    ],
)
def test_the_whole_column_decides(texts, numbers):
    assert read_numbers(texts, "x") == numbers


@pytest.mark.parametrize("texts", [["1,234", "0"], ["1,5", "2.5"], ["1", "many"], ["1_000"]])
def test_what_is_unclear_is_refused(texts):
    with pytest.raises(ScreeningError, match="The column holds '"):
        read_numbers(texts, "The column")
