"""Which column of a table holds the user, the item, the value and the time."""

import re
from collections.abc import Sequence

from recsys.errors import InputError
from recsys.settings.dataset import Columns

_USERS = "user u reviewer customer member visitor person"
_ITEMS = "item i movie product business book video feed answer song track artist anime game article news film recipe"

# For each role, sets of names from the surest to the least sure.
USUAL_NAMES = {
    "user": [{f"{word}id" for word in _USERS.split()}, {*_USERS.split(), "username"}],
    "item": [{"parentasin"}, {"asin", "isbn", *(f"{word}id" for word in _ITEMS.split())}, set(_ITEMS.split())],
    "value": [
        {"rating", "ratings", "stars", "overall", "bookrating"},
        {"value", "score", "label", "feedback", "sign", "vote", "like", "liked", "click", "clicked", "isclick"},
    ],
    "time": [
        {"timestamp", "unixreviewtime", "timems", "ts"},
        {"datetime", "createdat", "ratedat"},
        {"time", "date", "reviewtime", "day"},
    ],
}
ROW_NUMBER_NAMES = {"", "index", "unnamed0", "id", "row", "no"}
ABSENT = "none"

_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_TIME = re.compile(r"\d{9,}(\.\d*)?|(19|20)\d{6}|.*\d+[-/.]\w+[-/.]\d+.*|.*[A-Za-z]{3}.* \d{4}.*")
_ASIN = re.compile(r"B[0-9A-Z]{9}|\d{9}[\dX]")
_REVIEWER = re.compile(r"A[0-9A-Z]{6,}")

Roles = dict[str, int]


class NoSuchColumn(InputError):
    pass


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def plain(name: str) -> str:
    """A column name without case, punctuation or RecBole's `:type`."""
    return re.sub(r":(token|float)\w*$|[\W_]", "", name.lower())


def _matches(role: str, names: Sequence[str], wanted: Columns) -> list[int]:
    given = getattr(wanted, role)
    if isinstance(given, str) and given in names:
        return [names.index(given)]
    tiers = [{plain(given)}] if isinstance(given, str) else USUAL_NAMES[role]
    found = ([place for place, name in enumerate(names) if plain(name) in tier] for tier in tiers)
    return next((places for places in found if places), [])


def is_header(cells: Sequence[str], wanted: Columns) -> bool:
    return all(_matches(role, cells, wanted) for role in ("user", "item"))


def _numbered(width: int, wanted: Columns, source: str) -> Roles:
    roles = {role: place for role, place in wanted if isinstance(place, int)}
    for role, place in roles.items():
        if place >= width:
            raise InputError(f"dataset.columns.{role}={place}, but {source} has only the columns 0 to {width - 1}.")
    return roles


def _distinct(roles: Roles, source: str) -> Roles:
    if len(set(roles.values())) < len(roles):
        raise InputError(f"One column of {source} was given two roles. Check dataset.columns.")
    return {role: roles[role] for role in USUAL_NAMES if role in roles}


def roles_by_name(names: Sequence[str], wanted: Columns, source: str) -> Roles:
    roles = _numbered(len(names), wanted, source)
    listing = ", ".join(name for name in names if name)
    for role, given in wanted:
        if role in roles or given == ABSENT:
            continue
        places = [place for place in _matches(role, names, wanted) if given or place not in roles.values()]
        if role == "time" and len(places) > 1:  # a date, and perhaps the time of day beside it
            places = sorted(places, key=lambda place: plain(names[place]) == "time")[:1]
        if len(places) == 1:
            roles[role] = places[0]
        elif places or given or role in ("user", "item"):
            problem = f"has no column '{given}'" if given and not places else f"does not show which is the {role}"
            raise NoSuchColumn(f"{source} {problem}. Its columns: {listing}. Name one: dataset.columns.{role}=NAME.")
    unused = [name for place, name in enumerate(names) if place not in roles.values()]
    if "value" not in roles and wanted.value is None and {plain(name) for name in unused} - ROW_NUMBER_NAMES:
        raise InputError(
            f"{source} does not show which is the rating. Its columns: {listing}. Name one with "
            f"dataset.columns.value=NAME, or count every row as a like with dataset.columns.value={ABSENT}."
        )
    return _distinct(roles, source)


def roles_by_position(rows: Sequence[Sequence[str]], wanted: Columns, source: str) -> Roles:
    """For a table with no header: user, item, then a value and a time, which are told apart by their looks."""
    columns = list(zip(*rows, strict=True))
    roles = _numbered(len(columns), wanted, source)
    remedy = "Number its columns from 0, as in dataset.columns.user=0 dataset.columns.item=1 dataset.columns.value=2."
    if named := [given for _, given in wanted if isinstance(given, str) and given != ABSENT]:
        raise NoSuchColumn(f"{source} has no header with the column '{named[0]}'. {remedy}")
    free = [place for place, cells in enumerate(columns) if any(cells) and place not in roles.values()]

    def all_match(pattern: re.Pattern[str], place: int) -> bool:
        return all(pattern.fullmatch(cell) for cell in columns[place] if cell)

    if not roles and len(free) >= 2:
        counts_rows = any(columns[free[0]] == tuple(map(str, range(at, at + len(rows)))) for at in (0, 1))
        if len(free) > 4 or (len(free) == 4 and len(rows) > 20 and counts_rows):
            raise InputError(f"{source} has no header, and its {len(free)} columns can be read in many ways. {remedy}")
        if all_match(_ASIN, free[0]) and all_match(_REVIEWER, free[1]):  # Amazon's 2018 release puts the item first
            free[:2] = free[1::-1]
    for role in ("user", "item"):
        if role not in roles:
            if not free:
                raise InputError(f"{source} needs a user and an item on each line. Is dataset.separator right?")
            roles[role] = free.pop(0)
    if wanted.time is None and (times := [place for place in free if all_match(_TIME, place)]):
        roles["time"] = times[0]
        free.remove(times[0])
    for role in ("value", "time"):
        if free and role not in roles and getattr(wanted, role) is None and (role == "value" or "value" in roles):
            roles[role] = free.pop(0)
    return _distinct(roles, source)
