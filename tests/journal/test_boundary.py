"""SQL is written in evolve/journal/ and nowhere else in the package."""

import ast
import re

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "evolve"
SQL = re.compile(
    r"\b(SELECT|INSERT INTO|REPLACE INTO|UPDATE \w+ SET|DELETE FROM|CREATE TABLE|PRAGMA|WHERE)\b"
    r"|(ORDER|GROUP) BY|^(BEGIN|COMMIT)\b|json_(extract|each)\(|\w !?= \?"
)


def sql_in(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(text)) if SQL.search(text):
                yield text
            case ast.Attribute(attr="_db"):
                yield "_db"
            case ast.alias(name="sqlite3") | ast.ImportFrom(module="sqlite3" | "evolve.journal.database"):
                yield ast.unparse(node)


def test_no_sql_is_outside_the_journal():
    outside = [path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE / "journal"]
    assert len(outside) > 100
    assert not [(path, found) for path in outside for found in sql_in(path.read_text(encoding="utf-8"))]


@pytest.mark.parametrize(
    "source", ["f'SELECT id FROM {table}'", "find('key = ?')", "journal._db", "import sqlite3"]
)
def test_the_check_finds_sql(source):
    assert list(sql_in(source))
