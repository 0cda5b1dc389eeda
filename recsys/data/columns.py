"""Which column of a table holds the user, the item, the value or the flags, and the time."""

import re
from collections.abc import Sequence
from functools import lru_cache

from recsys.data.account import listed
from recsys.data.looks import CLOCK, WHOLE_DAY, has_dates, is_number, looks_like
from recsys.data.numbers import FLAG_WORDS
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

_AMAZON_ITEM, _AMAZON_USER = r"B[0-9A-Z]{9}|\d{9}[\dX]", r"A[0-9A-Z]{6,}"

Roles = dict[str, int]


class NoSuchColumn(InputError):
    pass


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


def choice(table: Table, role: str, place: int) -> str:
    """Returns the override that gives a column this role, as it is typed on the command line."""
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
    if "time" in roles and wanted.clock is None and looks_like(WHOLE_DAY, table, roles["time"]):
        beside = matches("clock", table.names, None) if table.names else range(table.width)
        if clocks := [place for place in beside if place not in roles.values() and looks_like(CLOCK, table, place)]:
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
            data = "" if table.is_typed or given else " If those are cells of data, set dataset.header=false."
            wide = "" if given else " If its columns are the items, set dataset.format=matrix."
            raise NoSuchColumn(
                f"{table.source} {problem}. Its columns: {listing}. Name one: dataset.columns.{role}=NAME.{data}{wide}"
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
    """Picks the time column: one with times of day, or else one with dates, or else the one with the likeliest name."""
    named = [place for tier in USUAL_NAMES["time"] for place in places if plain(table.name(place)) in tier]
    dated = [place for place in named if has_dates(table, place)]
    return min(dated, key=lambda place: looks_like(WHOLE_DAY, table, place), default=named[0])


def _two_kinds_of_feedback(table: Table, like: int, dislike: int, value: int) -> InputError:
    return InputError(
        f"{table.source} has two kinds of feedback. For likes against dislikes, with other rows left out, set "
        f"{choice(table, 'like', like)} {choice(table, 'dislike', dislike)}. "
        f"For the values of {table.name(value)} in every row, set {choice(table, 'value', value)}."
    )


def _refuse_opposite_flag(table: Table, value: int, ids: set[int]) -> None:
    """A flag that is set only where the value is 0 may mark the dislikes, whatever its name."""
    flags = FLAG_WORDS | {"1": 1, "1.0": 1, "0": 0, "0.0": 0, "": 0}
    rows = [[flags.get(cell.lower()) for cell in row] for row in table.head.values() if len(row) == table.width]
    for other in set(range(table.width)) - ids:
        if {(row[value], row[other]) for row in rows} == {(1, 0), (0, 1), (0, 0)}:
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
    """For a table with no header: user, item, then a value and a time, which their contents tell apart."""
    remedy = "Number its columns from 0, as in dataset.columns.user=0 dataset.columns.item=1 dataset.columns.value=2."
    if named := [given for _, given in wanted if isinstance(given, str) and given != ABSENT]:
        raise NoSuchColumn(f"{table.source} has no header with the column '{named[0]}'. {remedy}")
    free = [place for place in range(table.width) if table.sample(place) and place not in roles.values()]
    free = [place for place in free if place < 3 or not looks_like(CLOCK, table, place)]
    if not roles and len(free) >= 2:
        _refuse_many_readings(table, free)
        if looks_like(_AMAZON_ITEM, table, free[0]) and looks_like(_AMAZON_USER, table, free[1]):
            free[:2] = free[1::-1]  # Amazon's 2018 release puts the item first
    for role in ("user", "item"):
        if role not in roles:
            if not free:
                raise InputError(f"{table.source} needs a user and an item on each line. Is dataset.separator right?")
            roles[role] = free.pop(0)
    if wanted.time is None and (times := [place for place in free if has_dates(table, place)]):
        roles["time"] = times[0]
        free.remove(times[0])
    if free and wanted.value is None and not roles.keys() & {"value", "like"}:
        roles["value"] = free.pop(0)
    if wanted.time is None and (after := [place for place in free if place > roles.get("value", table.width)]):
        roles.setdefault("time", after[0])
    return roles


def _refuse_many_readings(table: Table, places: list[int]) -> None:
    """Refuses a headerless table with over four columns, or whose first column may be a row number."""
    if len(places) <= 4 and not _may_be_index(table, places):
        return

    def starting(at: int) -> str:
        value = next((place for place in places[at + 2 :] if not has_dates(table, place)), ABSENT)
        return f"dataset.columns.user={places[at]} dataset.columns.item={places[at + 1]} dataset.columns.value={value}"

    raise InputError(
        f"{table.source} has no header, and its {len(places)} columns, {table.kind}, can be read in many ways. "
        "If a line holds one user's rating of every item, set dataset.format=matrix. If it holds a user and then that "
        f"user's items, set dataset.format=adjacency. For one rating a line, number the columns from 0: {starting(0)}. "
        f"If the first column only numbers the rows, set {starting(1)}."
    )


def _may_be_index(table: Table, places: list[int]) -> bool:
    """Whether the first column never repeats, and those after the second are not plainly a rating and a time."""
    if len(places) < 3 or not 10 < len(set(table.sample(places[0]))) == len(table.head):
        return False
    third = set(table.sample(places[2]))
    is_rating = len(third) <= 10 or any(is_number(cell) and not cell.isdecimal() for cell in third)
    if len(places) == 4:
        return not (is_rating and has_dates(table, places[3]))
    if is_rating or has_dates(table, places[2]):
        return False
    first = table.take({"first": places[0]})[0]["first"]  # in sparse data, no user may repeat among the first rows
    return first.n_unique() == len(first)


def describe_roles(table: Table, roles: Roles) -> str:
    others = [place for place in range(table.width) if place not in roles.values()]
    unused = [table.name(place) for place in others if table.sample(place) or (table.names and table.names[place])]
    clauses = [table.kind if table.names else f"{table.kind}, no header"]
    clauses.append(", ".join(f"{role} = {table.name(place)}" for role, place in roles.items()))
    return "; ".join([*clauses, f"unused: {listed(unused, 30)}"] if unused else clauses)
