"""Which column of a table holds the user, the item, the value or the flags, and the time."""

import re
from collections.abc import Sequence
from functools import lru_cache

from recsys.data.account import listed
from recsys.data.tables import Table
from recsys.errors import InputError
from recsys.settings.dataset import Columns

_USERS = "user u reviewer customer member visitor person"
_ITEMS = "item i movie product business book video feed answer song track artist anime game article news film recipe"
_RATINGS = {"rating", "ratings", "stars", "overall", "bookrating"}
_LIKES = {"like", "liked", "islike", "isliked", "upvote", "thumbsup"}

# For each role, sets of names from the surest to the least sure.
USUAL_NAMES = {
    "user": [{f"{word}id" for word in _USERS.split()}, {*_USERS.split(), "username"}],
    "item": [{"parentasin"}, {"asin", "isbn", *(f"{word}id" for word in _ITEMS.split())}, set(_ITEMS.split())],
    "value": [
        _RATINGS,
        {"value", "score", "label", "feedback", "sign", "vote", "like", "liked", "click", "clicked", "isclick"},
    ],
    "like": [_LIKES],
    "dislike": [
        {"dislike", "disliked", "isdislike", "isdisliked", "hate", "hated", "ishate", "downvote", "thumbsdown"}
    ],
    "time": [
        {"timestamp", "unixreviewtime", "timems", "ts"},
        {"datetime", "createdat", "ratedat"},
        {"date", "reviewtime"},
        {"day"},
        {"time"},
    ],
    "clock": [{"time", "clock", "clocktime", "timeofday", "timestamp", "hour"}],
}
ROW_NUMBER_NAMES = {"", "index", "unnamed0", "id", "row", "no"}
ABSENT = "none"

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_TIME = re.compile(r"\d{9,}(\.\d*)?|(19|20)\d{6}|.*\d+[-/.]\w+[-/.]\d+.*|.*[A-Za-z]{3}.* \d{4}.*")
_DAY = re.compile(r"(19|20)\d{6}|[345]\d{4}|[^:]*[^\d:][^:]*( 00:00:00)?")
_CLOCK = re.compile(r"(1899-12-3\d )?\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")  # spreadsheets count from 1899
_DAY_NUMBER = re.compile(r"[345]\d{4}([.,]\d+)?")
_ASIN = re.compile(r"B[0-9A-Z]{9}|\d{9}[\dX]")
_REVIEWER = re.compile(r"A[0-9A-Z]{6,}")

Roles = dict[str, int]


class NoSuchColumn(InputError):
    pass


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@lru_cache(maxsize=1 << 16)
def plain(name: str) -> str:
    """A column name without case, punctuation or RecBole's `:type`."""
    return re.sub(r":(token|float)\w*$|[\W_]", "", name.lower())


def is_usual_name(name: str, roles: Sequence[str] = ("user", "item")) -> bool:
    return any(plain(name) in tier for role in roles for tier in USUAL_NAMES[role])


def matches(role: str, names: Sequence[str], given: int | str | None) -> list[int]:
    """The places of the columns that have the given name or, with none given, the role's surest usual name."""
    if isinstance(given, str) and given in names:
        return [names.index(given)]
    tiers = [{plain(given)}] if isinstance(given, str) else USUAL_NAMES[role]
    found = ([place for place, name in enumerate(names) if plain(name) in tier] for tier in tiers)
    return next((places for places in found if places), [])


def names_both_ids(wanted: Columns, cells: Sequence[str]) -> bool:
    return bool(matches("user", cells, wanted.user) and matches("item", cells, wanted.item))


def _looks_like(pattern: re.Pattern[str], table: Table, place: int) -> bool:
    return bool(cells := table.sample(place)) and all(map(pattern.fullmatch, cells))


def _has_dates(table: Table, place: int) -> bool:
    return any(_TIME.fullmatch(cell) and not _CLOCK.fullmatch(cell) for cell in table.sample(place))


def choice(table: Table, role: str, place: int) -> str:
    """The override that gives a column this role, as it is typed on the command line."""
    is_simple = table.names and re.fullmatch(r"[A-Za-z_]\w*", table.names[place], re.ASCII)
    return f"dataset.columns.{role}={table.name(place) if is_simple else place}"


def find_roles(table: Table, wanted: Columns) -> Roles:
    """The place of each role that has a column: user, item, value or like and dislike, time and clock."""
    if ABSENT in (wanted.user, wanted.item):
        raise InputError(f"A row needs a user and an item, so their dataset.columns cannot be {ABSENT}. Name them.")
    roles = {role: place for role, place in wanted if isinstance(place, int)}
    for role, place in roles.items():
        if place >= table.width:
            raise InputError(
                f"dataset.columns.{role}={place}, but {table.source} has only the columns 0 to {table.width - 1}."
            )
    roles = _by_position(table, wanted, roles) if table.names is None else _by_name(table, table.names, wanted, roles)
    if "value" in roles and wanted.value is None:
        _refuse_opposite_flag(table, roles["value"], {roles["user"], roles["item"]})
    if "time" in roles and wanted.clock is None and _looks_like(_DAY, table, roles["time"]):
        beside = matches("clock", table.names, None) if table.names else range(table.width)
        if clocks := [place for place in beside if place not in roles.values() and _looks_like(_CLOCK, table, place)]:
            roles["clock"] = clocks[0]
    if len(set(roles.values())) < len(roles):
        raise InputError(f"One column of {table.source} was given two roles. Check dataset.columns.")
    if ("value" in roles and roles.keys() & {"like", "dislike"}) or ("dislike" in roles and "like" not in roles):
        raise InputError("Give either dataset.columns.value, or dataset.columns.like and dataset.columns.dislike.")
    return {role: roles[role] for role in USUAL_NAMES if role in roles}


def _by_name(table: Table, names: list[str], wanted: Columns, roles: Roles) -> Roles:
    listing = listed([name for name in names if name], 30)
    has_flags = _has_flags(table, names, wanted)
    unsought = {"clock", "value"} if has_flags else {"clock", "like", "dislike"}
    for role, given in wanted:
        if role in roles or given == ABSENT or (given is None and role in unsought):
            continue
        places = [place for place in matches(role, names, given) if given or place not in roles.values()]
        if role == "time" and places and not given:
            roles[role] = _finest_time(table, [place for place in range(table.width) if place not in roles.values()])
        elif len(places) == 1:
            roles[role] = places[0]
        elif places:
            options = " or ".join(choice(table, role, place) for place in places)
            raise NoSuchColumn(f"{table.source} does not show which is the {role}. Choose {options}.")
        elif given or role in ("user", "item"):
            problem = f"has no column '{given}'" if given else f"does not show which is the {role}"
            wide = " If its columns are the items, set dataset.format=matrix." if len(names) > 3 and not given else ""
            raise NoSuchColumn(
                f"{table.source} {problem}. Its columns: {listing}. Name one: dataset.columns.{role}=NAME.{wide}"
            )
    unused = {plain(name) for place, name in enumerate(names) if place not in roles.values()} - ROW_NUMBER_NAMES
    if not roles.keys() & {"value", "like"} and wanted.value is None and unused - USUAL_NAMES["clock"][0]:
        raise InputError(
            f"{table.source} does not show which is the rating. Its columns: {listing}. Name one with "
            "dataset.columns.value=NAME, or a flag for each sign with dataset.columns.like=NAME "
            f"dataset.columns.dislike=NAME, or count every row as a like with dataset.columns.value={ABSENT}."
        )
    return roles


def _finest_time(table: Table, places: list[int]) -> int:
    """Of the columns that are named like a time: one of moments, or else one of days, or else the surest name."""
    named = [place for tier in USUAL_NAMES["time"] for place in places if plain(table.name(place)) in tier]
    dated = [place for place in named if _has_dates(table, place)]
    return min(dated, key=lambda place: _looks_like(_DAY, table, place), default=named[0])


def _two_kinds_of_feedback(table: Table, like: int, dislike: int, value: int) -> InputError:
    return InputError(
        f"{table.source} has two kinds of feedback. For likes against dislikes, with other rows left out, set "
        f"{choice(table, 'like', like)} {choice(table, 'dislike', dislike)}. "
        f"For the values of {table.name(value)} in every row, set {choice(table, 'value', value)}."
    )


def _refuse_opposite_flag(table: Table, value: int, ids: set[int]) -> None:
    """A flag that is set only where the value is 0 may mark the dislikes, whatever its name."""
    for other in set(range(table.width)) - ids:
        pairs = {(row[value].lower(), row[other].lower()) for row in table.head.values() if len(row) == table.width}
        if any(pairs == {(on, off), (off, on), (off, off)} for on, off in (("1", "0"), ("1", ""), ("true", "false"))):
            raise _two_kinds_of_feedback(table, value, other, value)


def _has_flags(table: Table, names: list[str], wanted: Columns) -> bool:
    """Whether the signs come from a flag for each, and not from one column of values."""
    if {wanted.like, wanted.dislike} - {None, ABSENT}:
        return True
    dislikes = matches("dislike", names, wanted.dislike)
    if not dislikes or wanted.value is not None or _RATINGS & set(map(plain, names)):
        return False
    likes = matches("like", names, None)
    if rivals := [place for place in matches("value", names, None) if place not in likes]:
        raise _two_kinds_of_feedback(table, (likes or rivals)[0], dislikes[0], rivals[0])
    return bool(likes)


def _by_position(table: Table, wanted: Columns, roles: Roles) -> Roles:
    """For a table with no header: user, item, then a value and a time, which are told apart by their looks."""
    numbered = "dataset.columns.user={} dataset.columns.item={} dataset.columns.value={}"
    remedy = f"Number its columns from 0, as in {numbered.format(0, 1, 2)}."
    if named := [given for _, given in wanted if isinstance(given, str) and given != ABSENT]:
        raise NoSuchColumn(f"{table.source} has no header with the column '{named[0]}'. {remedy}")
    free = [place for place in range(table.width) if table.sample(place) and place not in roles.values()]
    free = [place for place in free if place < 3 or not _looks_like(_CLOCK, table, place)]
    if not roles and len(free) >= 2:
        if len(free) > 4 or (len(free) == 4 and _may_be_index(table, free)):
            indexed = f" If the first column only numbers the rows, set {numbered.format(1, 2, 3)}."
            raise InputError(
                f"{table.source} has no header, and its {len(free)} columns, {table.kind}, can be read in many ways. "
                "If a line holds one user's rating of every item, set dataset.format=matrix. If it holds a user and "
                f"then that user's items, set dataset.format=adjacency. Does it hold one rating? {remedy}{indexed}"
            )
        if _looks_like(_ASIN, table, free[0]) and _looks_like(_REVIEWER, table, free[1]):
            free[:2] = free[1::-1]  # Amazon's 2018 release puts the item first
    for role in ("user", "item"):
        if role not in roles:
            if not free:
                raise InputError(f"{table.source} needs a user and an item on each line. Is dataset.separator right?")
            roles[role] = free.pop(0)
    if wanted.time is None and (times := [place for place in free if _looks_like(_TIME, table, place)]):
        roles["time"] = times[0]
        free.remove(times[0])
    if free and wanted.value is None and not roles.keys() & {"value", "like"}:
        roles["value"] = free.pop(0)
    if free and wanted.time is None and "value" in roles:
        roles.setdefault("time", free[0])
    return roles


def _may_be_index(table: Table, places: list[int]) -> bool:
    """Whether the first of four columns never repeats, and the last two are not plainly a rating and a time."""
    is_rating_and_time = len(set(table.sample(places[2]))) <= 10 and _looks_like(_TIME, table, places[3])
    return 10 < len(set(table.sample(places[0]))) == len(table.head) and not is_rating_and_time


def doubt_about_time(table: Table, roles: Roles, wanted: Columns) -> str | None:
    """Why the column that was taken for the time may be something else, such as a duration or a weekday."""
    if "time" not in roles or wanted.time is not None or not table.names:
        return None
    place, name = roles["time"], table.names[roles["time"]]
    if plain(name) not in ("time", "timems", "day") or _has_dates(table, place):
        return None
    dated = [other for other in range(table.width) if other not in roles.values() and _looks_like(_TIME, table, other)]
    comes_round = set(table.sample(place)) <= set("01234567") or "month" in map(plain, table.names)
    if not dated and not (plain(name) == "day" and comes_round):
        return None
    options = " or ".join(choice(table, "time", other) for other in [*dated, place])
    return (
        f"The column {name} of {table.source} holds no dates, and may be a duration, or a day of the week or month. "
        f"Say which column orders the rows: {options}."
    )


def holds_day_numbers(table: Table, place: int) -> bool:
    """Whether a column of dates shows a spreadsheet's own numbers, such as 45292 for 1 January 2024."""
    return "date" in plain(table.name(place)) and _looks_like(_DAY_NUMBER, table, place)


def describe_roles(table: Table, roles: Roles) -> str:
    others = [place for place in range(table.width) if place not in roles.values()]
    unused = [table.name(place) for place in others if table.sample(place) or (table.names and table.names[place])]
    clauses = [table.kind if table.names else f"{table.kind}, no header"]
    clauses.append(", ".join(f"{role} = {table.name(place)}" for role, place in roles.items()))
    return "; ".join([*clauses, f"unused: {listed(unused, 30)}"] if unused else clauses)
