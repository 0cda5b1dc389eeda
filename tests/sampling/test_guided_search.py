import torch
from hypothesis import given
from hypothesis import strategies as st

from recsys.sampling.guided_search import GuidedSearch


@given(st.data(), st.sampled_from([1, 7, 300, 2**61]))
def test_it_is_searchsorted(data, limit):
    marks = sorted(data.draw(st.lists(st.integers(0, limit), max_size=30)))
    near = [point for mark in marks for point in (mark - 1, mark, mark + 1) if 0 <= point < limit]
    points = [0, limit - 1, *near, *data.draw(st.lists(st.integers(0, limit - 1), max_size=30))]
    found = GuidedSearch(torch.tensor(marks, dtype=torch.int64), limit)(torch.tensor(points)[:, None])
    assert found.tolist() == [[sum(mark <= point for mark in marks)] for point in points]
