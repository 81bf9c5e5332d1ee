"""A real MinIO, and plain S3 clients for it."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import botocore.session
import requests

from harness.process import free_port, running

ACCESS_KEY, SECRET_KEY = "minio-of-the-tests", "secret-of-the-tests"


def bucket_and_key(location: str) -> dict[str, str]:
    bucket, key = location.removeprefix("s3://").split("/", 1)
    return {"Bucket": bucket, "Key": key}


class Minio:
    def __init__(self, url: str) -> None:
        self.url = url
        self.root = self.client(
            {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY}
        )

    def client(self, config: Mapping[str, str]) -> Any:
        """With the keys in a table's config."""
        return botocore.session.get_session().create_client(
            "s3",
            endpoint_url=self.url,
            region_name="us-east-1",
            aws_access_key_id=config["s3.access-key-id"],
            aws_secret_access_key=config["s3.secret-access-key"],
            aws_session_token=config.get("s3.session-token"),
        )

    def new_warehouse(self) -> dict[str, str]:
        """The variables for a server whose warehouse is in a new bucket."""
        bucket = f"lake-{uuid.uuid4().hex[:12]}"
        self.root.create_bucket(Bucket=bucket)
        return {
            "MORAG_WAREHOUSE": f"s3://{bucket}/tables",
            "MORAG_S3_ENDPOINT": self.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }

    def temporary_keys(self) -> dict[str, str]:
        """The variables for keys that can do all that root can, for an hour."""
        sts = botocore.session.get_session().create_client(
            "sts",
            "us-east-1",
            endpoint_url=self.url,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
        )
        role = "arn:aws:iam::000000000000:role/any"
        keys = sts.assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
        return {
            "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["SessionToken"],
        }

    def files(self, folder: str) -> dict[str, str]:
        """Each location in the folder, with the hash of its contents."""
        bucket, prefix = bucket_and_key(f"{folder}/").values()
        pages = self.root.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        found = [item for page in pages for item in page.get("Contents", [])]
        return {f"s3://{bucket}/{item['Key']}": item["ETag"] for item in found}


@contextmanager
def minio_server(folder: Path) -> Iterator[Minio]:
    address = f"127.0.0.1:{free_port()}"
    command = ["minio", "server", "data", "--address", address, "--certs-dir", "certs", "--quiet"]
    env = {
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }

    def is_ready() -> bool:
        return requests.get(f"http://{address}/minio/health/cluster", timeout=5).ok

    with running(command, folder, is_ready, env):
        yield Minio(f"http://{address}")
