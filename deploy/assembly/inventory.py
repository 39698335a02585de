"""Lists all that the archive ships, as a CycloneDX bill of materials and as notices to read.

Maven's plugin knows only the jars, so this adds the Rust crates inside the native libraries.
Arguments: Maven's bill of materials, and the distribution's folder.
"""

import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
NATIVE = Path(__file__).resolve().parents[2] / "native"
LICENCE_FILE = re.compile(r"(META-INF/)?(licen[cs]e|notice|copying)[^/]*", re.IGNORECASE)


def crates(workspace: Path) -> Iterator[Json]:
    """The crates of others that the workspace's libraries depend on, tests aside."""
    command = (
        "cargo metadata --locked --format-version=1 --filter-platform=x86_64-unknown-linux-gnu"
    )
    metadata = json.loads(subprocess.check_output(command.split(), cwd=workspace))
    packages = {package["id"]: package for package in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    reached = [
        member
        for member in metadata["workspace_members"]
        for target in packages[member]["targets"]
        if {"cdylib", "staticlib"} & set(target["crate_types"])
    ]
    for package in reached:
        for edge in edges[package]:
            if edge["pkg"] not in reached and any(k["kind"] is None for k in edge["dep_kinds"]):
                reached.append(edge["pkg"])
    return (packages[package] for package in reached if packages[package]["source"])


def crate_texts(crate: Json) -> list[bytes]:
    files = sorted(Path(crate["manifest_path"]).parent.iterdir())
    return [f.read_bytes() for f in files if LICENCE_FILE.fullmatch(f.name) and f.is_file()]


def jar_texts(lib: Path, component: Json) -> Iterator[bytes]:
    for path in sorted(lib.glob(f"{component['name']}-{component['version']}*.jar")):
        with zipfile.ZipFile(path) as jar:
            yield from (jar.read(name) for name in jar.namelist() if LICENCE_FILE.fullmatch(name))


def licence_names(component: Json) -> str:
    return ", ".join(
        entry.get("expression") or entry["license"].get("id") or entry["license"]["name"]
        for entry in component.get("licenses", [])
    )


def main(maven_bom: Path, distribution: Path) -> None:
    bom = json.loads(maven_bom.read_bytes())
    shipped = [
        (component, list(jar_texts(distribution / "lib", component)))
        for component in bom["components"]
        if component["group"] != "org.securekeeper"
    ]
    found = {c["id"]: c for workspace in (NATIVE, NATIVE / "enclave") for c in crates(workspace)}
    for _, crate in sorted(found.items()):
        purl = f"pkg:cargo/{crate['name']}@{crate['version']}".replace("+", "%2B")
        added: Json = {"type": "library", "bom-ref": purl, "purl": purl}
        added |= {"name": crate["name"], "version": crate["version"]}
        # Older crates separate the choices with a slash, which SPDX does not know.
        added["licenses"] = [{"expression": crate["license"].replace("/", " OR ")}]
        bom["components"].append(added)
        shipped.append((added, crate_texts(crate)))
    (distribution / "bom.cdx.json").write_text(json.dumps(bom, indent=1), encoding="utf-8")

    lines = ["SecureKeeper includes these libraries. The texts that they come with follow.", ""]
    users: dict[bytes, dict[str, None]] = {}
    for component, texts in shipped:
        lines.append(f"{component['purl'].split('?')[0]}: {licence_names(component)}")
        for text in texts:
            users.setdefault(text.strip(), {})[component["name"]] = None
    lines += [
        "",
        "The enclave images, where present, also hold parts of Intel's SGX SDK: BSD-3-Clause.",
    ]
    for text, names in users.items():
        lines += ["", "=" * 80, ", ".join(names), "=" * 80, text.decode(errors="replace")]
    (distribution / "THIRD-PARTY-NOTICES").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
