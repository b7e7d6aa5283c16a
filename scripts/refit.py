"""Refits the weights that ship, from the inputs that `weights.toml` lists.

Run: python -m scripts.refit DATA_FOLDER [NAME...]

It refuses an input whose hash is not the listed one, runs each entry's commands, and writes the new file's
hash into the manifest. With no NAME it refits everything.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
MANIFEST_PATH = ROOT / "scripts" / "weights.toml"


def read_manifest(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def sha256_of(paths: Iterable[Path]) -> str:
    """The hash of the files' contents, joined in the order of their names."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def check_input(data_folder: Path, pattern: str, listed: dict[str, str]) -> None:
    paths = list(data_folder.glob(pattern))
    if not paths:
        sys.exit(f"{data_folder / pattern} is missing. It is made from {listed['source']}.")
    found = sha256_of(paths)
    if found != listed["sha256"]:
        sys.exit(f"{data_folder / pattern} is not the listed input. To fit to it, list its hash: {found}")


def run_commands(commands: list[str], data_folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work_folder:
        names = {"PYTHON": sys.executable, "DATA": str(data_folder.resolve()), "WORK": work_folder}
        for command in commands:
            print(command, flush=True)
            subprocess.run(command, shell=True, check=True, cwd=ROOT, env=os.environ | names)


def refit(manifest_path: Path, data_folder: Path, names: list[str]) -> None:
    manifest = read_manifest(manifest_path)
    if unknown := set(names) - manifest["weights"].keys():
        sys.exit(f"No weights are named {min(unknown)}. There are: {', '.join(manifest['weights'])}.")
    entries = [entry for name, entry in manifest["weights"].items() if name in names or not names]
    for entry in entries:  # all are checked first, because a fit takes minutes
        for pattern in entry["inputs"]:
            check_input(data_folder, pattern, manifest["inputs"][pattern])
    for entry in entries:
        run_commands(entry["commands"], data_folder)
        text = manifest_path.read_text(encoding="utf-8")
        new_sha256 = sha256_of([ROOT / entry["file"]])
        manifest_path.write_text(text.replace(entry["sha256"], new_sha256), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()
    refit(MANIFEST_PATH, args.data_folder, args.names)


if __name__ == "__main__":
    main()
