import torch
from hypothesis import given
from hypothesis import strategies as st

from recsys.sampling.guided_search import GuidedSearch


@given(st.data(), st.lists(st.sampled_from([1, 7, 300, 2**59]), min_size=1, max_size=3), st.sampled_from([1, 2**40]))
def test_it_counts_the_marks_up_to_each_point(data, lengths, unit):
    by_line = [sorted(data.draw(st.lists(st.integers(0, length), max_size=12))) for length in lengths]
    marks = [(line, mark) for line, own in enumerate(by_line) for mark in own]
    near = [(line, mark + step) for line, mark in marks for step in (-1, 0, 1) if 0 <= mark + step < lengths[line]]
    ends = [
        (line, at) for line, size in enumerate(lengths) for at in (0, size - 1, data.draw(st.integers(0, size - 1)))
    ]
    answers = unit * torch.arange(len(marks) + 1)
    search = GuidedSearch(*torch.tensor(marks, dtype=torch.int64).view(-1, 2).T, torch.tensor(lengths), answers)
    lines, points = torch.tensor(near + ends).T
    assert search(lines, points[:, None]).tolist() == [[unit * sum(m <= point for m in marks)] for point in near + ends]
