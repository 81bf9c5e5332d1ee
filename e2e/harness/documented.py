"""The settings that docs/engines.md gives, so that the page cannot be wrong."""

import re

from harness.minio import ACCESS_KEY, SECRET_KEY
from harness.server import CHECKOUT, Server

BRANCH = "etl/today"


def example(engine: str, server: Server, token: str) -> str:
    """The first block of code under the engine's heading."""
    page = (CHECKOUT / "docs/engines.md").read_text()
    text: str = re.findall(r"```\w+\n(.*?)```", page.split(f"\n## {engine}\n")[1], re.DOTALL)[0]
    for placeholder, value in {
        "http://127.0.0.1:19120": server.url,
        "morag_…": token,
        "file:///path/to/the/warehouse": server.warehouse,
        "https://s3.example.com": server.env.get("MORAG_S3_ENDPOINT", server.url),
        "ACCESS_KEY": ACCESS_KEY,
        "SECRET_KEY": SECRET_KEY,
    }.items():
        text = text.replace(placeholder, value)
    return text


def properties(engine: str, server: Server, token: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in example(engine, server, token).splitlines())
