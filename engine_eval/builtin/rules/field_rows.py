"""Reads the few field rows that matter straight from the database, whose tables `docs/profile.md`
describes.

`Profile.fields` would make an object of every row, and in a large Case nine in ten are links that
lead nowhere.
"""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from itertools import starmap

from engine_eval import Field, Profile

_READING = "coalesce(reading, value)"
_COLUMNS = f'exhibit_id, name, representation, part, start, "end", value, {_READING}, unit'


def fields_that_matter(
    profile: Profile,
    link_texts: Collection[str],
    url_matters: Callable[[str], bool],
    others: Collection[str],
) -> Iterator[Field]:
    """In stored order: these `link_texts`, the URLs that matter, and all the rows whose names are
    in `others`.
    """
    query = f"""
        SELECT {_COLUMNS} FROM fields WHERE CASE
            WHEN name = 'link.text' THEN {_READING} IN (SELECT value FROM json_each(:link_texts))
            WHEN name IN ('link.href', 'text.url') THEN url_matters({_READING})
            ELSE name IN (SELECT value FROM json_each(:others))
        END ORDER BY rowid
    """
    given = {"link_texts": json.dumps(list(link_texts)), "others": json.dumps(list(others))}
    uri = f"{(profile.path / 'case.db').absolute().as_uri()}?mode=ro&immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        database.create_function("url_matters", 1, url_matters)
        yield from starmap(Field, database.execute(query, given))
