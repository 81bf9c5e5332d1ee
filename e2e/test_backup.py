import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

from harness import tables
from harness.nessie import Nessie, put, table
from harness.server import ADMIN_TOKEN, REPO, new_postgres_database, run_morag


def morag(server, *args):
    done = run_morag(*args, *server.args, cwd=server.folder)
    assert done.returncode == 0, done.stderr


def test_an_installation_moves_to_postgres_and_back(server, new_server, tmp_path):
    tables.create(server.iceberg(), "a.t", 1)
    many = (put(f"a.t{number}", table("x")) for number in range(6000))
    Nessie(server.url, ADMIN_TOKEN).commit("main", *many)
    server.ask("repo", "create", "eu")
    server.ask("branch", "create", "gone")
    server.ask("branch", "delete", "gone")
    token, revoked = server.token("job", "writer:*"), server.token("old", "reader:*")
    server.ask("token", "revoke", "old")
    ann = server.user("ann")
    for command in (
        "group create g",
        "group add g ann",
        "rule allow group:g reader:*",
        "protect prod/*",
    ):
        server.ask(*command.split())

    def everything(one):
        commands = ["repo list", "reflog gone", "log", "diff main~2 main", "audit"]
        commands += ["user list", "group list", "rule list", "protect"]
        # The moment at which a token's use is noted is not fixed.
        tokens = [{**token, "last_used_at": None} for token in one.ask("token", "list")]
        return [tokens, one.ask("log", token=ann), *(one.ask(*c.split()) for c in commands)]

    on_postgres = new_server("--database-url", new_postgres_database())
    for row, (old, new) in enumerate([(server, on_postgres), (on_postgres, new_server())], 2):
        backup = str(tmp_path / f"{row}.zip")
        morag(old, "backup", backup)
        morag(new, "restore", backup)
        assert not list(new.folder.rglob("*-wal"))
        new.start()

        assert everything(new) == everything(old)
        assert "revoked" in new.cli("log", token=revoked).stderr
        tables.append(new.iceberg("main", token), "a.t", row)
        new.token(f"new{row}", "reader:*")
        new.ask("repo", "create", f"new{row}")
        assert tables.read(new.iceberg(), "a.t") == list(range(1, row + 1))


def test_a_backup_taken_under_writes_is_consistent(server_on_each_database, new_server, tmp_path):
    server, nessie = server_on_each_database, Nessie(server_on_each_database.url, ADMIN_TOKEN)
    nessie.commit("main", *(put(f"t{number}", table("x")) for number in range(6000)))
    done = threading.Event()

    def write(name):
        for version in range(10_000):
            if not done.is_set():
                nessie.set("main", name, f"v{version}")

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(write, "abcd")
        acknowledged = nessie.set("main", "before", "v")
        morag(server, "backup", str(tmp_path / "backup.zip"))
        done.set()
        list(writers)
    restored = new_server()
    morag(restored, "restore", str(tmp_path / "backup.zip"))
    restored.start()

    log = [commit["id"] for commit in restored.ask("log")]
    assert acknowledged in log and log[0] != server.head("main")
    assert [entry["new_head"] for entry in restored.ask("reflog", "main")][:-1] == log
    query = f"{REPO}/diff?from=main~{len(log)}&to={log[0]}"
    assert (
        restored.http("GET", query).json()["changes"]
        == server.ask("diff", server.ask("log")[-1]["parent"], log[0])["changes"]
    )


def test_a_bad_backup_or_target_changes_nothing(server, tmp_path):
    tables.create(server.iceberg(), "a.t", 1)
    good = tmp_path / "good.zip"
    morag(server, "backup", str(good))
    data = good.read_bytes()
    (tmp_path / "cut.zip").write_bytes(data[: len(data) // 2])
    (tmp_path / "flipped.zip").write_bytes(data[:300] + bytes([data[300] ^ 1]) + data[301:])
    for name, manifest in [("foreign.zip", None), ("newer.zip", '{"format_version": 9}')]:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("morag-backup.json" if manifest else "x", manifest or "")
    in_use = ["--data-dir", str(server.folder / "morag-data")]
    files = set(tmp_path.iterdir())

    for args, cause in [
        (["restore", "cut.zip"], "not a whole ZIP file"),
        (["restore", "flipped.zip"], "damaged"),
        (["restore", "foreign.zip"], "not a Morag backup"),
        (["restore", "newer.zip"], "a newer release"),
        (["restore", "good.zip", *in_use], "the database is in use"),
        (["backup", "good.zip", *in_use], "already exists"),
        (["backup", "other.zip"], "there is no database at"),
    ]:
        done = run_morag(*args, cwd=tmp_path)
        assert done.returncode == 1
        assert cause in done.stderr
    assert (set(tmp_path.iterdir()), good.read_bytes()) == (files, data)
    assert tables.read(server.iceberg(), "a.t") == [1]
