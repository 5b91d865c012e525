"""Teach scikit-learn's metadata routing about ``fit_resample``. Importing this module is enough.

scikit-learn routes only to the methods in two private lists, and has no public way to extend them.
This is our one use of its private API. It must run before a sampler class is defined, which is when
``set_fit_resample_request`` is generated.
"""

from functools import cached_property

from sklearn.utils._metadata_requests import METHODS, SIMPLE_METHODS, MetadataRequest

for _methods in (METHODS, SIMPLE_METHODS):
    if "fit_resample" not in _methods:  # imbalanced-learn may have added it
        _methods.append("fit_resample")

# A request made or pickled before this import lacks the new entry, and scikit-learn would trip over it.
MetadataRequest.fit_resample = cached_property(lambda request: MetadataRequest(request.owner).fit_resample)
MetadataRequest.fit_resample.__set_name__(MetadataRequest, "fit_resample")
