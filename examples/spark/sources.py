"""Lists the files of a folder or a bucket, and makes one of them appear at a local path.

A file's name is its path below the folder, or its key without the prefix."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path


class Folder:
    """A folder that the driver and all executors see under the same path."""

    def __init__(self, path: str) -> None:
        self.root = Path(path).absolute()

    def names(self) -> list[str]:
        return [str(path.relative_to(self.root)) for path in self.walk(self.root, set())]

    def walk(self, folder: Path, above: set[Path]) -> Iterator[Path]:
        """A folder that is unreadable or contains itself is listed, so that it gets reported."""
        above = above | {folder.resolve()}
        for path in folder.iterdir():
            is_open = os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)
            if is_open and path.resolve() not in above:
                yield from self.walk(path, above)
            else:
                yield path

    def fetch(self, name: str, path: Path) -> None:
        if not self.root.is_dir():
            raise RuntimeError(f"this executor cannot see {self.root}; share it, or use a bucket")
        if not (self.root / name).is_file():
            raise OSError("it is neither a regular file nor a folder that can be searched")
        path.symlink_to(self.root / name)


class Bucket:
    """A prefix in S3 or a compatible store. Each machine finds its own credentials."""

    def __init__(self, url: str, endpoint: str | None, region: str | None) -> None:
        from pyarrow.fs import S3FileSystem

        self.prefix = url.partition("://")[2].rstrip("/")
        self.store = S3FileSystem(endpoint_override=endpoint, region=region)

    def names(self) -> list[str]:
        from pyarrow.fs import FileSelector

        entries = self.store.get_file_info(FileSelector(self.prefix, recursive=True))
        return [entry.path[len(self.prefix) + 1 :] for entry in entries if entry.is_file]

    def fetch(self, name: str, path: Path) -> None:
        with self.store.open_input_stream(f"{self.prefix}/{name}", compression=None) as source:
            with path.open("wb") as copy:
                shutil.copyfileobj(source, copy, 8 << 20)


Source = Folder | Bucket


def open_source(location: str, endpoint: str | None, region: str | None) -> Source:
    scheme, separator, _ = location.partition("://")
    if not separator:
        return Folder(location)
    if scheme.lower() not in ("s3", "s3a"):
        raise OSError("only a folder or s3://BUCKET/PREFIX can be read")
    return Bucket(location, endpoint, region)


def visible_names(source: Source) -> list[str]:
    """Leaves out hidden files, such as those that gctrail and rsync are still writing."""
    return sorted(name for name in source.names() if "/." not in f"/{name}")


def numbered_files(names: list[str]) -> dict[str, list[str]]:
    """Returns, by FILE, the runs FILE.N, FILE.N+1, ... that may be a rotated SGen recording."""
    found: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in names:
        if match := re.fullmatch(r"(.+)\.([0-9]+)(?:\.gz|\.zst)?", name):
            found[match[1]].append((int(match[2]), name))
    taken = set(names)
    return {
        base: [name for _, name in sorted(files)]
        for base, files in found.items()
        if base not in taken
        and len(files) > 1
        and all(b[0] == a[0] + 1 for a, b in pairwise(sorted(files)))
    }


def deployment_of(name: str) -> str | None:
    folder, separator, _ = name.partition("/")
    return folder if separator else None


def as_text(name: str) -> str:
    """A file's name may be any bytes, but Parquet holds only UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
