"""One small table of ratings, in the formats of the datasets' publishers."""

import hashlib
from pathlib import Path

from tests.helpers import ratings

ROWS = [(int(user[1:]), int(item[1:]), rating, time) for user, item, rating, time in ratings(60, 45, 30)]
EXPECTED = sorted((str(user), str(item), rating) for user, item, rating, _ in ROWS)
CLICKS = sorted((user, item, float(rating >= 4)) for user, item, rating in EXPECTED)
SIREN = (",userId,movieId,rating\n" + "".join(f"{at},{u},{i},{r}\n" for at, (u, i, r, _) in enumerate(ROWS))).encode()
GIT_SUM = "git:" + hashlib.sha1(b"blob %d\0" % len(SIREN) + SIREN).hexdigest()
IMPRESSIONS = "".join(f"{u},{i},{t},{t - 5 if r >= 4 else 0}\n" for u, i, r, t in ROWS)


def kept_files():
    return [path.name for path in Path("data").rglob("*") if path.is_file() and path.suffix != ".lock"]


def subset(likes=None):
    """The settings that make the table Zhihu's first subset."""
    counts = {"rows": len(ROWS), "users": 60, "likes": likes or int(sum(value for *_, value in CLICKS))}
    return {f"dataset.subsets.first_1M.{key}": count for key, count in counts.items()}
