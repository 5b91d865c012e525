"""A file's target where it holds numbers. The whole column is held in memory."""

import numpy as np
import pyarrow as pa

from resample_fast._core.types import Estimator
from resample_fast._data.labels import Labels
from resample_fast._data.targets import NumericTarget
from resample_fast._plan.parts import Part
from resample_fast._plan.plan import Plan
from resample_fast.batch._files import Source
from resample_fast.batch._holdout import present_values

HELD_BYTES, BYTES_WHILE_READING = 8, 100  # for each row


class FileNumbers(NumericTarget):
    """Its groups are named by their range of values, as the summary shows them."""

    def __init__(self, source: Source, sampler: Estimator) -> None:
        assert source.target is not None
        self._source, self._name = source, source.target
        values = pa.concat_arrays([some for _, some in present_values(source, self._name, "value")])
        super().__init__(values, sampler.group_rows)
        groups = (self.values()[self.labels.codes == code] for code in range(len(self.labels.classes)))
        self.labels = Labels(
            np.array([f"{own.min():g} to {own.max():g}" for own in groups]), self.labels.codes
        )

    def written(self, cells: pa.Table, part: Part) -> pa.Table:
        """The cells with their own y. They come with their source's."""
        if not part.is_synthetic:
            return cells
        place = cells.schema.get_field_index(self._name)
        return cells.set_column(
            place, cells.field(place), self._source.cells(self._name, self.write(Plan([part])))
        )
