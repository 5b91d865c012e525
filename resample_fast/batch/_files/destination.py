"""Which paths may be written, and how an output appears whole or not at all."""

import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePosixPath

from pyarrow import fs

from resample_fast._core.threads import in_background
from resample_fast.batch._files.errors import FileError
from resample_fast.batch._files.locations import (
    ARROW_SUFFIXES,
    CSV_SUFFIXES,
    PARQUET_SUFFIXES,
    Location,
    PathLike,
)
from resample_fast.batch._files.parts import Parts
from resample_fast.batch._files.scratch import remove, removed_afterwards, scratch_folder

DONE_MARKER = "_SUCCESS"
FILE_SUFFIXES = (*PARQUET_SUFFIXES, *CSV_SUFFIXES, *ARROW_SUFFIXES)
_OUR_PART = re.compile(rf"part-\d{{5,}}(-[0-9a-f]{{8}})?\.parquet|{DONE_MARKER}")
# An object in these stores appears only once all of it is there.
_UPLOADS_WHOLE = ("s3", "gcs")
_SECONDS_BETWEEN_SYNCS = 0.2


def check_destination(
    destination: PathLike, source: PathLike, *, overwrite: bool = False, is_folder: bool = False
) -> None:
    """Raise unless the output of a job that reads `source` may go to `destination`."""
    place = Location.of(destination)
    check_writable(place, source, overwrite=True, is_folder=is_folder)
    if is_folder and (place.codec or place.suffix in (*CSV_SUFFIXES, *ARROW_SUFFIXES)):
        raise FileError(f"the output {place} is named like a file, but part_size writes a folder of Parquet")
    if not is_folder and place.suffix not in (CSV_SUFFIXES if place.codec else FILE_SUFFIXES):
        raise FileError(
            f"the output {place} must end in .parquet, .feather, .csv or .tsv, the last two with or without "
            "a compression such as .gz; for a folder, set part_size"
        )
    _check_free(place, overwrite, is_folder)


def check_writable(place: Location, source: PathLike, *, overwrite: bool, is_folder: bool = False) -> None:
    """The same for an output of any format."""
    source = Location.of(source)
    if any(overlap(place, given) for given in (source, *Parts(source).files)):
        raise FileError(f"the output {place} is the input or a part of it: choose another path")
    if place.is_local and place.parent.kind != fs.FileType.Directory:
        raise FileNotFoundError(f"the output's folder {place.parent} does not exist")
    if place.is_local and not os.access(place.parent.path, os.W_OK):
        raise PermissionError(f"the output's folder {place.parent} is not writable")
    _check_free(place, overwrite, is_folder)


def overlap(one: Location, other: Location) -> bool:
    """Whether two places are the same, or one lies within the other."""
    if one.filesystem.type_name != other.filesystem.type_name:
        return False
    if not one.is_local:
        first, second = PurePosixPath(one.path), PurePosixPath(other.path)
        return first.is_relative_to(second) or second.is_relative_to(first)
    return _lies_in(Path(one.path), Path(other.path)) or _lies_in(Path(other.path), Path(one.path))


def _lies_in(inner: Path, outer: Path) -> bool:
    # Both where a link lies and where it leads.
    places = (inner.parent.resolve() / inner.name, inner.resolve())
    above = {folder for place in places for folder in (place, *place.parents)}
    if not outer.exists():
        return outer.resolve() in above
    return any(folder.exists() and folder.samefile(outer) for folder in above)


def _check_free(place: Location, overwrite: bool, is_folder: bool) -> None:
    kind = place.kind
    if kind == fs.FileType.Directory and not is_folder:
        raise IsADirectoryError(f"the output {place} is a folder: name a file, or set part_size")
    if kind == fs.FileType.File and is_folder:
        raise NotADirectoryError(f"the output {place} is a file, but part_size writes a folder")
    is_taken = os.path.lexists(place.path) if place.is_local else kind != fs.FileType.NotFound
    held = place.children() if kind == fs.FileType.Directory else None
    if is_taken and held != [] and not overwrite:
        raise FileExistsError(f"the output {place} exists: choose another name, or set overwrite")
    for child, child_kind in held or ():
        if child_kind != fs.FileType.File or not _OUR_PART.fullmatch(child.name):
            raise FileExistsError(f"the output {place} holds {child.name}, which no job wrote: move it away")


def atomic(place: Location, overwrite: bool, is_folder: bool = False) -> AbstractContextManager[Path]:
    """A local path to write to. It becomes the output if the block ends well, and is removed if not."""
    return (_renamed if place.is_local else _uploaded)(place, overwrite, is_folder)


@contextmanager
def _renamed(place: Location, overwrite: bool, is_folder: bool) -> Iterator[Path]:
    final = Path(place.path)
    # Hidden, so that readers of the folder skip it.
    hidden = f".{final.name[:40]}.{secrets.token_hex(6)}"
    with removed_afterwards(final.with_name(f"{hidden}.partial")) as temporary:
        # Rows that will replace a private file are private from the start. A new file follows the umask.
        if is_folder:
            temporary.mkdir(0o700 if final.exists() else 0o777)
        else:
            temporary.touch(0o600 if final.exists() else 0o666, exist_ok=False)
        with _synced(temporary):
            yield temporary
        _check_free(place, overwrite, is_folder)  # Another job may have finished meanwhile.
        if final.exists():
            _copy_permissions(final, temporary)
        if is_folder and os.path.lexists(final):  # No system call replaces a folder that holds files.
            old = final.rename(final.with_name(f"{hidden}.old"))
            temporary.rename(final)
            remove(old)
        else:
            temporary.replace(final)
        with suppress(OSError):  # Windows and some network file systems cannot sync a folder.
            _sync(final.parent, os.O_RDONLY)


@contextmanager
def _uploaded(place: Location, overwrite: bool, is_folder: bool) -> Iterator[Path]:
    """PyArrow cannot abandon an upload: a stream that is dropped is published. So the file is made first."""
    with scratch_folder() as folder:
        temporary = folder if is_folder else folder / "output"
        yield temporary
        _check_free(place, overwrite, is_folder)
        if is_folder:
            _upload_parts(folder, place)
        else:
            _upload(temporary, place)


def _upload(file: Path, place: Location) -> None:
    store, is_direct = place.filesystem, place.filesystem.type_name in _UPLOADS_WHOLE
    first = place if is_direct else place.parent / f".{secrets.token_hex(6)}.partial"
    try:
        fs.copy_files(
            str(file), first.path, source_filesystem=fs.LocalFileSystem(), destination_filesystem=store
        )
        if not is_direct:
            store.move(first.path, place.path)
    finally:
        if not is_direct:
            _delete(first)


def _upload_parts(folder: Path, place: Location) -> None:
    """The new parts get names of their own, so that the old ones stay whole until all have arrived."""
    old = [child for child, _ in place.children() if child.name != DONE_MARKER]
    job = secrets.token_hex(4)
    new = {file: place / f"{file.stem}-{job}.parquet" for file in sorted(folder.glob("*.parquet"))}
    if place.filesystem.type_name not in _UPLOADS_WHOLE:
        place.filesystem.create_dir(place.path)
    try:
        for file, part in new.items():
            _upload(file, part)
        _upload(folder / DONE_MARKER, place / DONE_MARKER)
    except BaseException:
        for part in new.values():
            _delete(part)
        raise
    for part in old:
        place.filesystem.delete_file(part.path)


def _delete(place: Location) -> None:
    with suppress(OSError):  # It may never have arrived, and the first error is the one to report.
        place.filesystem.delete_file(place.path)


@contextmanager
def _synced(output: Path) -> Iterator[None]:
    """Sync a file, or a folder's files, while they are written, so that little is left to wait for."""
    is_written, caller = threading.Event(), threading.current_thread()

    def sync_all() -> None:
        for file in output.iterdir() if output.is_dir() else [output]:
            _sync(file, os.O_RDWR)

    def keep_syncing() -> None:
        # The caller itself runs this if the system has no thread to spare.
        while threading.current_thread() is not caller and not is_written.wait(_SECONDS_BETWEEN_SYNCS):
            sync_all()

    syncing = in_background(keep_syncing)
    try:
        yield
    finally:
        is_written.set()
        wait([syncing])
    syncing.result()  # The system reports a failed write only once.
    sync_all()


def _sync(path: Path, flags: int) -> None:
    """Wait for the disk, or a power failure could leave neither the old file nor the new."""
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _copy_permissions(old: Path, new: Path) -> None:
    if old.stat().st_gid != new.stat().st_gid:
        try:
            shutil.chown(new, group=old.stat().st_gid)
        except OSError:
            new.chmod(old.stat().st_mode & 0o707)  # Our own group must not get the old group's rights.
            return
    shutil.copymode(old, new)
