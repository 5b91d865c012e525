"""The values of a sampler's ``search`` and ``metric``.

They are kept apart, so that the command line's help imports no NumPy.
"""

from typing import Literal, get_args

Route = Literal["exact", "approximate", "cuda"]
ROUTES = get_args(Route)

Distance = Literal["euclidean", "cosine"]
DISTANCES = get_args(Distance)
