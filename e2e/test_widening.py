"""No branch, merge, conflict or explanation shows what a rule hides."""

import pytest

from harness import tables
from harness.nessie import Nessie, key, put, table


@pytest.fixture
def lake(server):
    for name in ("hr.salaries", "sales.orders"):
        tables.create(server.iceberg(), name, 1)
    server.ask("branch", "create", "private")
    return server


@pytest.mark.parametrize("on_main", [["reader:main"], []])
def test_a_narrowed_token_does_not_copy_hidden_tables_for_its_owner(lake, on_main):
    if on_main:
        tables.create(lake.iceberg("private"), "hr.layoffs", 7)
    ann = lake.user("ann", "reader:private:sales.*", "writer:ann/*", *on_main)
    grants = ("reader:private:sales.*", "writer:ann/*:sales.*")
    token = lake.ask("token", "create", "t", "--grant", *grants, token=ann)["secret"]

    for caller in (ann, token):
        done = lake.cli("branch", "create", "ann/x", "--from", "private", token=caller)
        assert "lacks the reader role" in done.stderr


def test_a_merge_that_drops_a_hidden_change_does_not_bring_its_message(lake):
    tables.create(lake.iceberg("private"), "hr.layoffs", 7)
    tables.append(lake.iceberg("private"), "sales.orders", 2)
    ann = lake.user("ann", "writer:*")
    lake.ask("rule", "deny", "ann", "reader:private:hr.layoffs")
    lake.ask("branch", "create", "mine", token=ann)
    modes = [{"key": key("sales.orders"), "mergeBehavior": "NORMAL"}]

    answer = Nessie(lake.url, ann).merge(
        "private", "mine", defaultKeyMergeMode="DROP", keyMergeModes=modes
    )

    assert (answer.status_code, lake.head("mine")) == (403, lake.head("main"))


def test_creating_a_protected_branch_publishes_only_the_callers_own_keys(lake):
    lake.ask("protect", "release/*")
    ann = lake.user("ann", "writer:*", "maintainer:release/*:sales.*")
    tables.append(lake.iceberg("private"), "sales.orders", 2)
    lake.ask("branch", "create", "release/1", "--from", "private", token=ann)
    tables.append(lake.iceberg("private"), "hr.salaries", 2)

    done = lake.cli("branch", "create", "release/2", "--from", "private", token=ann)

    assert "lacks the maintainer role for hr.salaries" in done.stderr


def test_a_hidden_table_looks_like_no_table_on_the_way_to_a_key(lake):
    ann = lake.user("ann", "writer:main:*.orders")

    def answer(name):
        change = put(f"hr.{name}.orders", table("x"))
        return Nessie(lake.url, ann).try_commit("main", change).text.replace(name, "NAME")

    assert answer("salaries") == answer("absentee")


def test_the_explainer_agrees_with_what_happens_and_tells_no_more(lake):
    lake.ask("protect", "private")
    lake.ask("tag", "create", "v1")
    ann, bob = lake.user("ann", "reader:main:sales.*"), lake.user("bob", "writer:*")

    def says(token, question):
        return lake.cli("explain", *question.split(), token=token).stdout

    assert says(ann, "merge private").replace("private", "absent") == says(ann, "merge absent")
    assert "gives it to ann" in says(ann, "read main sales")
    assert "default branch" in says(bob, "delete-branch main")
    assert "needs the maintainer role" in says(bob, "delete-branch v1")
    assert "is a tag" in says(bob, "commit v1")
