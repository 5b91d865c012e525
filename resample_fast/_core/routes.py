"""The values of a sampler's ``search``. Kept apart, so that the command line's help imports no NumPy."""

from typing import Literal, get_args

Route = Literal["exact", "approximate", "cuda"]
ROUTES = get_args(Route)
