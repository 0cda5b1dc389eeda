"""Formats that are not a plain table of ratings: ZhihuRec's two releases, and the WeChat challenge's files."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import polars as pl

from recsys.data.readers import read_file
from recsys.data.rows import Rows
from recsys.data.sources import explained_failures, read_text, require_room
from recsys.data.values import parse_values
from recsys.errors import InputError
from recsys.settings.dataset import Columns, DatasetSettings, Subset

FEED_INFO = "feed_info.csv"
WECHAT_ACTIONS = ("like", "favorite", "forward", "follow")
ZHIHU_LINE_BYTES = 26


def require_room_for(subset: Subset, source: Path | str) -> None:
    require_room(subset.rows * ZHIHU_LINE_BYTES, source)


def read_zhihu(path: Path, settings: DatasetSettings) -> Rows:
    """Impressions: a click is a like and a skip a dislike. Some clicks are dated before their impression."""
    subset = settings.subset_counts
    with explained_failures(path):
        if ".txt" in path.suffixes:
            rows = _read_older_zhihu(path)
            if settings.subset not in (None, "1M"):
                raise InputError(f"{path} holds only the 1M subset. Put inter_impression.csv beside it.")
        else:
            # `value` is the time of the click, or 0.
            layout = {"format": "table", "columns": Columns(user=0, item=1, time=2, value=3), "header": False}
            if subset:
                require_room_for(subset, path)
            rows = read_file(path, settings.model_copy(update=layout), subset.rows if subset else None)
            rows = replace(rows, understood="ZhihuRec impressions")
            if subset and len(rows.frame) < subset.rows:
                shortfall = f"ZhihuRec impressions, but FEWER than the {subset.rows:,} of the {settings.subset} subset"
                rows = replace(rows, understood=shortfall)
    return replace(rows, frame=rows.frame.with_columns(value=parse_values(rows, settings) != 0))


def _read_older_zhihu(path: Path) -> Rows:
    fields = pl.col("text").str.split("\t")
    lines = read_text(path, "utf-8").removesuffix("\n").split("\n")
    users = (
        pl.DataFrame({"text": lines})
        .with_row_index("line", offset=1)
        .filter(pl.col("text").str.strip_chars() != "")
        .select(
            "line",
            user=fields.list.first(),
            count=fields.list.get(1, null_on_oob=True).cast(pl.Int64, strict=False),
            entry=fields.list.get(2, null_on_oob=True).str.extract_all(r"[^,|]+\|\d+\|\d+"),
        )
    )
    short = users.filter(pl.col("entry").list.len().ne_missing(pl.col("count")) | pl.col("count").is_null())
    if len(short) or users.is_empty():
        raise InputError(
            f"{path}, line {short['line'][0] if len(short) else 1} does not hold the impressions that it announces. "
            "Is the file truncated? Copy it again."
        )
    entry = pl.col("entry").str.split("|").list
    frame = users.explode("entry").drop_nulls("entry")
    frame = frame.select("line", "user", item=entry.get(0), time=entry.get(1), value=entry.get(2))
    return Rows(frame, str(path), "ZhihuRec's older release", +Counter(data=len(users), blank=len(lines) - len(users)))


def read_wechat_challenge(path: Path, settings: DatasetSettings) -> Rows:
    """The challenge has no dislike button, so signs come from the share of each video that was watched."""
    feed_info = path.with_name(FEED_INFO)
    if not feed_info.is_file() or settings.watch_ratio is None:
        raise InputError(f"The lengths of the videos are needed: put {FEED_INFO} at {feed_info}.")

    def column(file: Path, user: str, value: str, time: str = "none") -> Rows:
        columns = Columns(user=user, item="feedid", value=value, time=time)
        rows = read_file(file, settings.model_copy(update={"format": "table", "columns": columns}))
        return replace(rows, frame=rows.frame.with_columns(value=parse_values(rows, settings)))

    videos = column(feed_info, "authorid", "videoplayseconds").frame
    lengths = videos.group_by("item").agg(seconds=pl.col("value").max())
    acted = sum(column(path, "userid", action).frame["value"].fill_null(0) for action in WECHAT_ACTIONS) > 0
    plays = column(path, "userid", "play", "date_")
    low, high = settings.watch_ratio
    watched = pl.col("value") / 1000 / pl.when(pl.col("seconds") > 0).then("seconds")
    sign = pl.when(pl.col("acted") | (watched >= high)).then(1.0).when(watched < low).then(0.0)
    frame = plays.frame.with_columns(acted=acted).join(lengths, on="item", how="left", maintain_order="left")
    understood = (
        f"a like is an action ({', '.join(WECHAT_ACTIONS)}) or {high:.0%} of the video watched, "
        f"a dislike under {low:.0%}"
    )
    rows = replace(plays, frame=frame.select("line", "user", "item", "time", value=sign), understood=understood)
    rows = rows.without(rows.frame["value"].is_null(), "neither liked nor skipped")
    if rows.frame.is_empty():
        raise InputError(f"No row of {path} is a like or a dislike. Check {FEED_INFO} and dataset.watch_ratio.")
    return rows
