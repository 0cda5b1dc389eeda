import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys.secrets import VAULT, concealed, masked, revealed


@pytest.fixture(autouse=True)
def own_vault(monkeypatch):
    monkeypatch.setenv(VAULT, "{}")


@given(st.text(st.sampled_from("aZ9@:/#?&=,%'$!]"), max_size=8), st.sampled_from(["{}", "uri={}", "uri='{}'", "[{}]"]))
def test_any_password_is_masked_and_comes_back(tail, frame):
    address, shown = f"https://me:pw{tail}@host:5000/path", "https://me:***@host:5000/path"
    assert concealed({"given": [frame.format(address)]}) == {"given": [frame.format(shown)]}
    assert revealed(shown) == address


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://abc123@host/a", "https://***@host/a"),
        ("postgresql+psycopg2://me:pw@db/runs", "postgresql+psycopg2://me:***@db/runs"),
        ("https://host/a?part=1&X-Amz-Signature=f00&b=2", "https://host/a?part=1&X-Amz-Signature=***&b=2"),
        ("http://a:b@one,http://c:d@two", "http://a:***@one,http://c:***@two"),
        ("http://host:5000/me@work and me@work: sqlite:///a:b@c.db", None),
    ],
)
def test_only_secrets_are_masked(text, shown):
    assert masked(text) == (shown or text)


def test_a_process_that_was_not_given_the_secret_connects_without_a_login():
    assert revealed("http://me:***@host:5000") == "http://host:5000"
