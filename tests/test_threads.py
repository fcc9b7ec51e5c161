import itertools
import time

import pytest

from screening.threads import overlapped


def test_results_keep_their_order_and_few_items_are_taken_ahead():
    def slow_if_even(number):
        time.sleep(0.01 * (number % 2 == 0))
        return -number

    endless = itertools.count()
    assert list(itertools.islice(overlapped(slow_if_even, endless, 3), 6)) == [0, -1, -2, -3, -4, -5]
    assert next(endless) == 9


def test_a_failure_reaches_the_caller_in_its_place():
    results = overlapped(lambda number: 1 / number, [1, 0, 2])
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)
