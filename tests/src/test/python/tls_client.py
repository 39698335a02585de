"""A stock kazoo client with the files of the client folder that CLIENT_DIR names."""

import os
from pathlib import Path
from typing import Any

from kazoo.client import KazooClient


def connect(hosts: str, **options: Any) -> KazooClient:
    """Returns a client that has a session."""
    files = Path(os.environ["CLIENT_DIR"])
    client = KazooClient(
        hosts=hosts,
        timeout=30,
        use_ssl=True,
        ca=str(files / "ca.pem"),
        certfile=str(files / "cert.pem"),
        keyfile=str(files / "key.pem"),
        **options,
    )
    client.start(timeout=60)
    return client
