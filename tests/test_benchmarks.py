import pytest

from benchmarks.curves import compared
from benchmarks.progress import resumable

# Their best scores are 0.5, 0.4 and 0.8, so the goals are 0.475, 0.49 and 0.5. The second run reaches none of them.
THEIRS = [[(10, 0.48), (20, 0.5), (30, 0.45)], [(10, 0.4)], [(12, 0.3), (15, 0.8)]]


def test_times_are_medians_in_which_a_run_that_falls_short_counts():
    ours = [[(1, 0.48), (2, 0.495)], [(3, 0.47), (4, 0.6)], [(0.5, 0.1)]]
    assert compared(ours, THEIRS) == [
        "0.4950 (0.1000 to 0.6000)",
        "0.5000 (0.4000 to 0.8000)",
        "3.8×: 4 s against 15 s",
        "5.0×: 4 s against 20 s",
        "not reached, against 20 s",
    ]


def test_a_side_is_as_fast_as_itself():
    assert [cell.split(":")[0] for cell in compared(THEIRS, THEIRS)[2:]] == ["1.0×"] * 3


def test_a_stopped_benchmark_goes_on_and_a_finished_one_starts_afresh(tmp_path):
    measured = []

    def square(number):
        measured.append(number)
        return number**2

    def benchmark(subject, stop_at=None):
        measured.clear()
        with resumable(tmp_path, subject) as once:
            squares = [once(square, number) for number in range(stop_at or 4)]
            if stop_at:
                raise KeyboardInterrupt
        return squares, measured

    with pytest.raises(KeyboardInterrupt):
        benchmark("one dataset", stop_at=2)
    assert benchmark("another") == ([0, 1, 4, 9], [0, 1, 2, 3])
    assert benchmark("one dataset") == ([0, 1, 4, 9], [2, 3])
    assert benchmark("one dataset") == ([0, 1, 4, 9], [0, 1, 2, 3])
    assert not list(tmp_path.iterdir())
