"""Writes the container image, as an OCI archive that Docker loads too.

It needs no registry and no container engine. Beside the distribution, the image holds a Java
runtime cut from the build's JDK, the few programs that our scripts call, and the libraries that
these need, all from the machine that builds it.
Arguments: the distribution's folder, the JDK's, the version, the architecture, and the archive.
"""

import gzip
import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
USER = 10001
HOME = "var/lib/securekeeper"
MODULES = (
    "java.se,jdk.crypto.ec,jdk.jcmd,jdk.management,jdk.management.agent,jdk.net,"
    "jdk.security.auth,jdk.unsupported"
)
PROGRAMS = [
    "sh",
    "bash",
    "cat",
    "dirname",
    "grep",
    "mkdir",
    "nice",
    "readlink",
    "sed",
    "sleep",
    "tar",
    "timeout",
    "tr",
]
# Libraries that Java unpacks from jars name these, which no program above may need.
C_LIBRARIES = ["libdl.so.2", "libgcc_s.so.1", "libm.so.6", "libpthread.so.0", "librt.so.1"]
DESKTOP = re.compile("awt|font|jpeg|lcms|sound|splash")


def system_files(java: Path) -> Iterator[tuple[str, Path]]:
    """What the image takes from this machine, under the names by which the loader looks for it."""
    programs = {name: shutil.which(name) or sys.exit(f"Install {name}.") for name in PROGRAMS}
    yield from ((f"bin/{name}", Path(path)) for name, path in programs.items())
    runtime = [file for file in java.rglob("*.so") if not DESKTOP.search(file.name)]
    listing = subprocess.check_output(["ldd", *programs.values(), *runtime], text=True)
    libraries = {Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}
    libc = next(path for path in libraries if path.name == "libc.so.6")
    libraries |= {libc.with_name(name) for name in C_LIBRARIES}
    libraries |= set(Path("/usr/lib/locale").glob("C.*"))
    yield from ((str(path)[1:], path) for path in libraries if not path.is_relative_to(java))


def layer(files: dict[str, Path]) -> bytes:
    """A tar whose bytes depend on the files' content alone."""

    def plain(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = USER if entry.name.startswith(HOME) else 0
        entry.uname = entry.gname = ""
        entry.mtime = 0
        entry.mode = 0o1777 if entry.name == "tmp" else 0o755 if entry.mode & 0o100 else 0o644
        return entry

    parents = {str(parent) for name in files for parent in Path(name).parents} - {"."}
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", dereference=True) as tar:
        for name in sorted(parents | files.keys()):
            tar.add(files.get(name, Path("/")), name, recursive=name in files, filter=plain)
    return out.getvalue()


def root_file_system(distribution: Path, jdk: Path, work: Path) -> bytes:
    java = work / "java"
    jlink = [f"{jdk}/bin/jlink", "-J-XX:TieredStopAtLevel=1", "--no-man-pages", "--no-header-files"]
    subprocess.run([*jlink, "--add-modules", MODULES, "--output", java], check=True)
    (work / "empty").mkdir()
    (work / "passwd").write_text(f"securekeeper:x:{USER}:{USER}::/tmp:/bin/sh\n")
    files = {"opt/securekeeper": distribution, "opt/java": java, "etc/passwd": work / "passwd"}
    files |= {name: work / "empty" for name in ("tmp", HOME)}
    return layer(files | dict(system_files(java)))


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def image(tar: bytes, name: str, architecture: str) -> dict[str, bytes]:
    """The files of an OCI image layout with one layer."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def path(descriptor: Json) -> str:
        return "blobs/" + str(descriptor["digest"]).replace(":", "/")

    def blob(kind: str, content: bytes) -> Json:
        media_type = f"application/vnd.oci.image.{kind}"
        descriptor = {"mediaType": media_type, "digest": digest(content), "size": len(content)}
        files[path(descriptor)] = content
        return descriptor

    process = {
        "User": f"{USER}:{USER}",
        "WorkingDir": f"/{HOME}",
        "Env": [
            "PATH=/opt/securekeeper/bin:/opt/securekeeper/deploy/bin:/opt/java/bin:/bin",
            "JAVA_HOME=/opt/java",
        ],
        "Cmd": ["start-replica", "/etc/securekeeper/host"],
    }
    settings = {"os": "linux", "architecture": architecture, "config": process}
    rootfs = {"rootfs": {"type": "layers", "diff_ids": [digest(tar)]}}
    config = blob("config.v1+json", json.dumps(settings | rootfs).encode())
    packed = blob("layer.v1.tar+gzip", gzip.compress(tar, compresslevel=1, mtime=0))
    parts = {"schemaVersion": 2, "config": config, "layers": [packed]}
    manifest = blob("manifest.v1+json", json.dumps(parts).encode())
    manifest["annotations"] = {"org.opencontainers.image.ref.name": name}
    files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [manifest]}).encode()
    docker = [{"Config": path(config), "RepoTags": [name], "Layers": [path(packed)]}]
    return files | {"manifest.json": json.dumps(docker).encode()}


def main(distribution: str, jdk: str, version: str, architecture: str, archive: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        tar = root_file_system(Path(distribution), Path(jdk), Path(work))
    with tarfile.open(archive, "w") as out:
        for name, content in image(tar, f"securekeeper:{version}", architecture).items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            out.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    main(*sys.argv[1:])
