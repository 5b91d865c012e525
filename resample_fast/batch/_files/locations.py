"""Where a file or a folder lies: on this machine, or in a store that `pyarrow.fs` reaches by a URI."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TypeAlias
from urllib.parse import quote

import pyarrow as pa
from pyarrow import fs

from resample_fast.batch._files.errors import FileError, first_line

PathLike: TypeAlias = "str | os.PathLike[str] | Location"

CSV_SUFFIXES = (".csv", ".tsv")
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
ARROW_SUFFIXES = (".feather", ".arrow", ".ipc")
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4", ".br": "brotli"}

_URI = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+://)(?P<user>[^/]*@)?(?P<path>[^?]*)(?P<options>\?.*)?", re.I)


@dataclass(frozen=True)
class Location:
    """It prints as the user wrote it, but without a URI's keys and options."""

    filesystem: fs.FileSystem
    path: str
    shown: str

    def __str__(self) -> str:
        return self.shown

    @classmethod
    def of(cls, name: PathLike) -> "Location":
        if isinstance(name, Location):
            return name
        if not (uri := _URI.fullmatch(os.fspath(name))):
            # Path.expanduser raises for a file such as ~old.csv, whose name it takes for a user's.
            path = Path(os.path.expanduser(name))
            return cls(fs.LocalFileSystem(), path.absolute().as_posix(), str(path))
        shown = uri["scheme"] + uri["path"].rstrip("/")
        whole = f"{uri['scheme']}{uri['user'] or ''}{quote(uri['path'], '/:%')}{uri['options'] or ''}"
        try:
            filesystem, inner = fs.FileSystem.from_uri(whole)
        except (pa.ArrowException, OSError) as error:
            raise FileError(f"{shown} cannot be opened: {first_line(error).replace(whole, shown)}") from None
        return cls(filesystem, inner.rstrip("/"), inner if filesystem.type_name == "local" else shown)

    @property
    def is_local(self) -> bool:
        return self.filesystem.type_name == "local"

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def parent(self) -> "Location":
        above = str(PurePosixPath(self.path).parent)
        return Location(self.filesystem, above, self.shown.removesuffix(self.name)[:-1] or ".")

    def __truediv__(self, name: str) -> "Location":
        shown = str(Path(self.shown, name)) if self.is_local else f"{self.shown}/{name}"
        return replace(self, path=str(PurePosixPath(self.path, name)), shown=shown)

    @property
    def codec(self) -> str | None:
        return CODECS.get(PurePosixPath(self.path).suffix.lower())

    @property
    def suffix(self) -> str:
        """The one that tells the format: ``.csv`` for ``a.CSV.gz``."""
        path = PurePosixPath(self.path)
        return (path.with_suffix("") if self.codec else path).suffix.lower()

    @property
    def kind(self) -> fs.FileType:
        return self.filesystem.get_file_info(self.path).type

    def children(self) -> list[tuple["Location", fs.FileType]]:
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return [(self / info.base_name, info.type) for info in found]

    def for_user(self) -> Path | str:
        return Path(self.shown) if self.is_local else self.shown
