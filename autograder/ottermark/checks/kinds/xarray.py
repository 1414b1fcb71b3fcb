"""xarray's DataArrays and Datasets. They arrive as themselves, and are compared by their labels."""

import math
from importlib import import_module
from typing import Any

from .kind import Decoder, Encoder, Kind
from .values import is_instance, is_table, wraps_an_array


class Xarray(Kind):
    tags = ("xarray",)

    def recognises(self, value: Any) -> bool:
        return _is_dataset(value) or is_instance(value, "xarray", "DataArray")

    def encode(self, value: Any, encoder: Encoder) -> Any:
        if _is_dataset(value):
            contents = [_variables(value.data_vars)]
        else:
            contents = [value.values, value.dims, value.name]
        return ["xarray", *encoder.each([_variables(value.coords), *contents])]

    def decode(self, data: list[Any], decoder: Decoder) -> Any:
        xarray = import_module("xarray")
        coords, contents, *rest = decoder.each(data[1:])
        value = (
            xarray.DataArray(contents, coords, *rest) if rest else xarray.Dataset(contents, coords)
        )
        # Comparing by label spreads every variable over all of the dimensions.
        decoder.allowance.numbers(math.prod(value.sizes.values()) * (0 if rest else len(value)))
        return value

    def translate(self, value: Any, other: Any) -> Any:
        """Labels count beside anything else that has them. Beside a plain array, places do."""
        if _is_dataset(value):
            if not value.sizes:
                return {name: variable.values[()] for name, variable in value.data_vars.items()}
            return value.reset_coords(drop=True).to_dataframe()
        if value.ndim == 2 and is_table(other) and other.shape in (value.shape, value.shape[::-1]):
            is_turned = other.index.name == value.dims[1]
            return (value.T if is_turned else value).to_pandas()
        has_labels = wraps_an_array(other) or isinstance(other, dict)
        return value.to_series() if value.ndim and has_labels else value.values[()]


def _is_dataset(value: Any) -> bool:
    return is_instance(value, "xarray", "Dataset")


def _variables(mapping: Any) -> dict[Any, Any]:
    return {name: (variable.dims, variable.values) for name, variable in mapping.items()}


KIND = Xarray()
