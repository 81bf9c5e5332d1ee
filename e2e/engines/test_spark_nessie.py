"""Spark, with Iceberg's NessieCatalog and Nessie's SQL extensions."""

import pyarrow as pa
import pytest

from harness import documented
from harness.sql import spark


@pytest.fixture
def sql(server, tmp_path):
    token = server.token("spark", "maintainer:*")
    settings = documented.properties("Spark, as a Nessie catalog", server, token)
    with spark(settings, "jars/*spark*.jar", tmp_path) as sql:
        yield sql


def test_a_team_works_on_branches_in_sql(server, sql):
    def salaries(ref):
        return sql(f"SELECT * FROM nba.`salaries@{ref}` ORDER BY player")

    first = [("ann", 100), ("bob", 200)]
    sql("CREATE BRANCH dev IN lake")
    assert sorted(row[1] for row in sql("LIST REFERENCES IN lake")) == ["dev", "main"]
    sql("USE REFERENCE dev IN lake")
    sql("CREATE NAMESPACE nba")
    sql("CREATE TABLE nba.salaries (player string, salary int) USING iceberg")
    sql("CREATE TABLE nba.stats (player string, points int) USING iceberg")
    sql("INSERT INTO nba.salaries VALUES ('ann', 100), ('bob', 200)")
    sql("INSERT INTO nba.stats VALUES ('ann', 31)")
    sql("USE REFERENCE main IN lake")
    assert salaries("dev") == first
    assert sql("SHOW NAMESPACES") == []

    sql("MERGE BRANCH dev INTO main IN lake")
    assert (salaries("main"), sql("SELECT * FROM nba.stats")) == (first, [("ann", 31)])
    sql("DROP BRANCH dev IN lake")
    assert [row[1] for row in sql("LIST REFERENCES IN lake")] == ["main"]
    before_etl = server.head("main")

    sql("CREATE BRANCH etl IN lake FROM main")
    sql("USE REFERENCE etl IN lake")
    sql("ALTER TABLE nba.salaries ADD COLUMN team string")
    sql(
        "MERGE INTO nba.salaries t USING (SELECT * FROM VALUES ('bob', 250, 'x'), ('cy', 300, 'y')"
        " AS v(player, salary, team)) s ON t.player = s.player"
        " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    second = [("ann", 100, None), ("bob", 250, "x"), ("cy", 300, "y")]
    assert (salaries("etl"), salaries("main")) == (second, first)
    sql("MERGE BRANCH etl INTO main IN lake")
    assert salaries("main") == second

    sql("CREATE TAG published IN lake FROM main")
    log = [(committer, message) for _, committer, _, message, *_ in sql("SHOW LOG main IN lake")]
    assert log == [("token:spark", "Merge etl into main"), ("token:spark", "Merge dev into main")]
    sql(f"ASSIGN BRANCH main TO main AT {before_etl} IN lake")
    assert (salaries("main"), salaries("published")) == (first, second)

    # PyIceberg, over Iceberg REST, writes to Spark's table, and Spark carries on with it.
    over_rest = server.iceberg().load_table("nba.salaries")
    over_rest.append(
        pa.Table.from_pylist([{"player": "di", "salary": 400}], over_rest.schema().as_arrow())
    )
    sql("USE REFERENCE main IN lake")
    sql("INSERT INTO nba.salaries VALUES ('ed', 500)")
    everyone = [*first, ("di", 400), ("ed", 500)]
    assert salaries("main") == everyone
    rows = over_rest.refresh().scan().to_arrow().sort_by("player").to_pylist()
    assert [tuple(row.values()) for row in rows] == everyone

    sql("CREATE VIEW nba.rich AS SELECT player FROM nba.salaries WHERE salary > 450")
    sql("ALTER TABLE nba.stats RENAME TO nba.scores")
    assert sql("SELECT * FROM nba.rich") == [("ed",)]
    assert sorted(row[1] for row in sql("SHOW TABLES IN nba")) == ["salaries", "scores"]


def test_merge_branch_merges_inside_a_table(sql):
    sql("CREATE NAMESPACE a")
    sql("CREATE TABLE a.t (id int) USING iceberg")
    sql("INSERT INTO a.t VALUES (0)")
    sql("CREATE BRANCH dev IN lake")
    for first in (1, 3):
        sql(f"INSERT INTO a.t VALUES ({first})")
        sql(f"INSERT INTO a.`t@dev` VALUES ({first + 1})")
        sql("MERGE BRANCH dev INTO main IN lake")

    sql("DELETE FROM a.t WHERE id = 2")
    assert sql("SELECT * FROM a.t ORDER BY id") == [(0,), (1,), (3,), (4,)]
