"""Short ways to make and read the files under test."""

import pyarrow as pa

from resample_fast.batch._files import open_source, open_writer


def saved(folder, content, name="in.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def cells_of(source):
    return pa.Table.from_batches(source.batches(), source.cell_schema)


def values_of(path, **options):
    source = open_source(path, **options)
    return source.values(cells_of(source)).to_pydict()


def copied(path, destination, **options):
    source = open_source(path, **options)
    with open_writer(destination, source) as write:
        for cells in source.batches():
            write(cells)
    return destination
