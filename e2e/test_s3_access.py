"""Storage upholds branch permissions: vended keys and signatures, against a real MinIO."""

import io
import os
import tarfile
import time
from urllib.parse import quote

import pyarrow as pa
import pytest
import requests
from botocore.exceptions import ClientError
from pyiceberg.exceptions import ForbiddenError
from pyiceberg.types import StringType

from harness import tables
from harness.minio import bucket_and_key

DELEGATION = "X-Iceberg-Access-Delegation"
SIGNING = {f"header.{DELEGATION}": "remote-signing"}


class Holder:
    """Someone with a token who speaks to Morag and to the store by hand."""

    def __init__(self, server, minio, token, ref="etl/x"):
        self.server, self.minio, self.token = server, minio, token
        self.base = f"/iceberg/{ref}"

    def load(self, name="t", **options):
        path = f"{self.base}/v1/namespaces/a/tables/{name}"
        headers = {DELEGATION: "vended-credentials"}
        return self.server.http("GET", path, self.token, headers=headers, **options)

    def renew(self, loaded):
        path = f"{self.base}/{loaded['config']['client.refresh-credentials-endpoint']}"
        [credential] = self.server.http("GET", path, self.token).json()["storage-credentials"]
        return credential

    def sign(self, method, location, query="", headers=None, endpoint=None):
        uri = f"{self.minio.url}/{quote(location.removeprefix('s3://'))}{query}"
        body = {"region": "us-east-1", "method": method, "uri": uri, "headers": headers or {}}
        path = f"{self.base}/{endpoint or 'v1/namespaces/a/tables/t/sign'}"
        return self.server.http("POST", path, self.token, json=body)


def send(method, signed, **headers):
    assert signed.status_code == 200, signed.text
    headers |= {name: value for name, [value] in signed.json()["headers"].items()}
    body = b"x" if method == "PUT" else None
    return requests.request(method, signed.json()["uri"], headers=headers, data=body, timeout=30)


def powers(minio, keys, location):
    """What the keys can do to a file. It is tried for real."""
    client, file = minio.client(keys["config"]), bucket_and_key(location)
    folder = {"Bucket": file["Bucket"], "Prefix": file["Key"].rsplit("/", 1)[0] + "/"}
    allowed = set()
    for power, attempt in {
        "write": lambda: client.put_object(**file, Body=b"x"),
        "read": lambda: client.get_object(**file),
        "list": lambda: client.list_objects_v2(**folder),
        "delete": lambda: client.delete_object(**file),
    }.items():
        try:
            attempt()
            allowed.add(power)
        except ClientError as error:
            assert error.response["Error"]["Code"] in ("AccessDenied", "NoSuchKey")
    return allowed


def set_data_path(catalog, folder):
    change = {"write.data.path": folder}
    catalog.load_table("a.t").transaction().set_properties(change).commit_transaction()


def data_folder(loaded):
    return loaded["metadata"]["properties"]["write.data.path"]


@pytest.fixture
def lake(server_on_s3):
    for name in ("a.t", "a.other"):
        tables.create(server_on_s3.iceberg(), name, 1)
    server_on_s3.ask("branch", "create", "etl/x")
    return server_on_s3


@pytest.fixture
def etl(lake, minio):
    return Holder(lake, minio, lake.token("etl", "writer:etl/*", "reader:main"))


def files_of(lake, minio, name="a.t"):
    return minio.files(lake.iceberg().load_table(name).location())


@pytest.mark.parametrize("settings", [{}, SIGNING], ids=["vended", "signed"])
def test_a_branch_token_cannot_harm_main_before_or_after_a_merge(lake, minio, etl, settings):
    for row in (2, 3):
        used = files_of(lake, minio)
        loaded = etl.load().json()
        for file in used:
            assert powers(minio, loaded, file) == {"read"}
            for method, query in [("PUT", ""), ("DELETE", ""), ("POST", "?uploadId=1")]:
                assert etl.sign(method, file, query).status_code == 403
        assert files_of(lake, minio) == used

        tables.append(lake.iceberg("etl/x", etl.token, **settings), "a.t", row)
        lake.ask("merge", "etl/x", "--into", "main")
    assert tables.read(lake.iceberg(**settings), "a.t") == [1, 2, 3]


def test_each_load_opens_a_new_folder_and_no_other_table(lake, minio, etl):
    first, second = etl.load().json(), etl.load().json()
    own = f"{data_folder(first)}/f"

    assert powers(minio, first, own) == {"write", "read", "list"}
    assert powers(minio, second, own) == {"read"}
    assert powers(minio, first, f"{first['metadata']['location']}/data/new") == set()
    for file in files_of(lake, minio, "a.other"):
        assert powers(minio, first, file) == set()


def test_readers_tags_and_hashes_get_keys_that_only_read(lake, minio, etl):
    lake.ask("tag", "create", "etl/tag")
    file = next(iter(files_of(lake, minio)))
    for ref in ("main", "etl/tag", f"etl/x@{lake.head('main')}"):
        reader = Holder(lake, minio, etl.token, ref)
        loaded = reader.load().json()
        new = f"{data_folder(loaded)}/new"
        assert (powers(minio, loaded, file), powers(minio, loaded, new)) == ({"read"}, set())
        assert send("GET", reader.sign("GET", file)).status_code == 200
        assert reader.sign("PUT", new).status_code == 403


def test_keys_are_renewed_for_a_folder_only_until_it_is_merged(lake, minio, etl):
    loaded = etl.load().json()
    own = f"{data_folder(loaded)}/f"
    tables.append(lake.iceberg("etl/x", etl.token), "a.other", 2)
    lake.ask("merge", "etl/x", "--into", "main")
    tables.append(lake.iceberg("etl/x", etl.token), "a.t", 2)
    assert "write" in powers(minio, etl.renew(loaded), own)
    colleague = Holder(lake, minio, lake.token("colleague", "writer:etl/*"))
    assert powers(minio, colleague.renew(loaded), own) == {"read"}

    lake.ask("merge", "etl/x", "--into", "main")

    assert powers(minio, etl.renew(loaded), own) == {"read"}
    writer = loaded["config"]["client.refresh-credentials-endpoint"].split("writer=")[1]
    assert powers(minio, etl.load(cookies={"morag_spare_writer": writer}).json(), own) == {"read"}
    # The documented limit: keys that are already out work until they expire.
    assert "write" in powers(minio, loaded, own)


def test_a_writer_dated_in_the_future_opens_nothing(lake, minio, etl):
    future = f"{int(time.time() + 3600) * 10**6}-0"
    spare = etl.load(cookies={"morag_spare_writer": future}).cookies["morag_spare_writer"]
    assert int(spare.split("-")[0]) <= time.time() * 10**6
    path = f"{etl.base}/v1/namespaces/a/tables/t/credentials?writer={future}"
    assert lake.http("GET", path, etl.token).status_code == 400
    # Nor can a signature put files in a private folder ahead of its writer.
    assert etl.sign("PUT", f"{data_folder(etl.load().json())}/f").status_code == 403


def test_a_branch_cannot_crowd_mains_locations_out_of_its_keys(lake, etl):
    def move(ref, location):
        body = {"requirements": [], "updates": [{"action": "set-location", "location": location}]}
        assert lake.http("POST", f"/iceberg/{ref}/v1/namespaces/a/tables/t", json=body).ok

    move("main", f"{lake.warehouse}/moved")
    tables.append(lake.iceberg(), "a.t", 2)
    for number in range(12):
        move("etl/x", f"{lake.warehouse}/0{number}/{'x' * 200}")

    assert tables.read(lake.iceberg(), "a.t") == [1, 2]


def test_a_signed_upload_is_never_unpacked_over_other_files(lake, minio, etl):
    before = files_of(lake, minio)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo(bucket_and_key(next(iter(before)))["Key"]))
    signed = etl.sign("PUT", f"{lake.iceberg().load_table('a.t').location()}/data/f.tar").json()
    headers = {name: value for name, [value] in signed["headers"].items()}
    headers["x-amz-meta-snowball-auto-extract"] = "true"

    sent = requests.put(signed["uri"], archive.getvalue(), headers=headers, timeout=30)

    assert (sent.status_code, files_of(lake, minio)) == (403, before)


def test_a_pyiceberg_table_keeps_writing_through_its_commits(lake, etl):
    catalog = lake.iceberg("etl/x", etl.token)
    table = catalog.load_table("a.t")
    for row in (2, 3):
        table.append(pa.table({"id": [row]}))
        assert tables.read(catalog, "a.t")[-1] == row
        table.update_schema().add_column(f"note{row}", StringType()).commit()
    table.append(pa.table({"id": [4]}))
    assert tables.read(catalog, "a.t") == [1, 2, 3, 4]


def test_a_signature_writes_once_and_reaches_no_other_table(lake, minio, etl):
    home = lake.iceberg().load_table("a.t").location()
    other = next(iter(files_of(lake, minio, "a.other")))
    signed = etl.sign("PUT", f"{home}/data/p=a b+%2F*/é")
    assert [send("PUT", signed).status_code for _ in range(2)] == [200, 412]

    copy = {"x-amz-copy-source": other.removeprefix("s3://")}
    assert not send("PUT", etl.sign("PUT", f"{home}/data/copy"), **copy).ok
    assert (
        etl.sign("PUT", f"{home}/data/copy", headers={k: [v] for k, v in copy.items()}).status_code
        == 403
    )
    for location in (other, f"{home}x/f", f"{home}/../{other.split('/a/')[1]}", "s3://other/f"):
        assert etl.sign("GET", location).status_code == 403
    lake.ask("token", "revoke", "etl")
    assert etl.sign("GET", f"{home}/data/copy").status_code == 401


def test_a_large_file_is_signed_in_parts(lake, etl):
    table = lake.iceberg("etl/x", etl.token, **SIGNING).load_table("a.t")
    location, content = f"{table.location()}/data/large.parquet", os.urandom(11 << 20)
    with table.io.get_fs("s3").open(location, "wb", block_size=5 << 20) as file:
        for start in range(0, len(content), 1 << 20):
            file.write(content[start : start + (1 << 20)])
    with table.io.new_input(location).open() as file:
        assert file.read() == content


def test_a_location_or_a_pointer_opens_no_other_tables_files(lake, minio, etl):
    catalog, other = lake.iceberg("etl/x", etl.token), lake.iceberg().load_table("a.other")
    external = f"{lake.warehouse}/external"
    lake.iceberg().create_table("a.ext", tables.IDS, properties={"write.data.path": external})
    for taken in (other.location(), external):
        with pytest.raises(ForbiddenError, match="overlaps"):
            set_data_path(catalog, taken)
    file = other.metadata_location
    assert powers(minio, etl.load().json(), file) == set()
    assert etl.sign("GET", file).status_code == 403

    schema = {"type": "struct", "fields": []}
    for location in (other.location(), f"{lake.warehouse}/a", f"{lake.warehouse}/*"):
        body = {"name": "new", "schema": schema, "location": location, "stage-create": True}
        staged = lake.http("POST", f"{etl.base}/v1/namespaces/a/tables", etl.token, json=body)
        assert staged.status_code in (400, 403)
        forged = f"v1/namespaces/a/tables/new/sign?writer=1-1&staged={quote(location)}"
        assert etl.sign("GET", file, endpoint=forged).status_code in (400, 403)


def test_a_table_inside_another_ones_location_stays_its_own(lake, minio, etl):
    outer = lake.iceberg().load_table("a.t")
    inner = lake.iceberg().create_table("a.inner", tables.IDS, f"{outer.location()}/inner")

    assert "s3.access-key-id" not in etl.load().json()["config"]
    assert etl.sign("GET", inner.metadata_location).status_code == 403
    copy = {"x-amz-copy-source": inner.metadata_location.removeprefix("s3://")}
    assert not send("PUT", etl.sign("PUT", f"{outer.location()}/_morag/copy"), **copy).ok
    assert etl.sign("PUT", f"{outer.location()}/copy").status_code == 403
    tables.append(lake.iceberg("etl/x", etl.token, **SIGNING), "a.t", 2)
    assert tables.read(lake.iceberg("etl/x", etl.token, **SIGNING), "a.t") == [1, 2]


def test_a_staged_table_is_written_by_signing(lake, etl):
    catalog = lake.iceberg("etl/x", etl.token, **SIGNING)
    with catalog.create_table_transaction("a.staged", tables.IDS) as transaction:
        transaction.append(pa.table({"id": [7]}))
    assert tables.read(lake.iceberg("etl/x"), "a.staged") == [7]
