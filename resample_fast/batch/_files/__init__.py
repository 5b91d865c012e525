"""Tables in files, read and written in bounded memory. Knows nothing about samplers.

Rows travel as *cells*: Arrow data as the file holds it, which for a CSV is text. `Source.values` gives the
typed view of cells, and `Source.cells` turns new typed values into cells. Otherwise they change nothing.
`RowStore` and the writer take cells, so an original row is never parsed and printed again::

    check_destination(destination, path, overwrite=False)  # fails before the input is scanned
    with open_source(path, target="label") as source, open_writer(destination, source) as write:
        for cells in source.batches():
            labels = source.values(cells.select([source.target]))
            write(cells)

Bad content raises `FileError`, and trouble with the file system an `OSError`; each has a one-line message.
"""

from resample_fast.batch._files.csv_text import CsvOptions
from resample_fast.batch._files.destination import check_destination
from resample_fast.batch._files.errors import FileError
from resample_fast.batch._files.reader import open_source
from resample_fast.batch._files.row_store import RowStore
from resample_fast.batch._files.source import Source
from resample_fast.batch._files.writer import open_writer

__all__ = ["CsvOptions", "FileError", "RowStore", "Source", "check_destination", "open_source", "open_writer"]
