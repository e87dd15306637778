"""A THREDDS server with one global grid, whose cells are worked out as they are asked for."""

import re
from urllib.parse import unquote

import numpy as np

from marineguard_pipeline_tests.stand_ins.server import Answer, StandIn

PATH = "/thredds/dodsC/grid.nc"


class Thredds(StandIn):
    """`[sources.bathymetry] service = "gebco"` or `"etopo"`, and `url = <its grid_url>`."""

    def __init__(self, elevation_m, service="gebco"):
        super().__init__()
        self.elevation_m = elevation_m
        per_degree, self.name, self.kind = {
            "gebco": (240, "elevation", "Int16"),
            "etopo": (60, "z", "Float32"),
        }[service]
        self.axes = {
            "lat": (np.arange(180 * per_degree) + 0.5) / per_degree - 90,
            "lon": (np.arange(360 * per_degree) + 0.5) / per_degree - 180,
        }

    @property
    def grid_url(self):
        return self.url + PATH

    def answer(self, request):
        if set(request.query) & set("[]"):
            return Answer(b"Invalid character found in the request target", 400)
        if request.path == f"{PATH}.das":
            return Answer(b"Attributes {\n}\n")
        if request.path == f"{PATH}.dds":
            parts = [_array("Float64", name, {name: axis}) for name, axis in self.axes.items()]
            return Answer(_dataset([*parts, self._grid(self.axes)]))
        if request.path != f"{PATH}.dods":
            return Answer(b"Error { code = 404; };", 404)
        asked = [part for part in unquote(request.query).split("&")[0].split(",") if part]
        declared, data = zip(*map(self._project, asked), strict=True)
        return Answer(_dataset(declared) + b"\nData:\n" + b"".join(data))

    def _project(self, constraint):
        name, windows = constraint.partition("[")[0], []
        for text in re.findall(r"\[([\d:]+)\]", constraint):
            numbers = list(map(int, text.split(":")))
            step = numbers[1] if len(numbers) == 3 else 1
            windows.append(slice(numbers[0], numbers[-1] + 1, step))
        if name in self.axes:
            axis = self.axes[name][windows[0] if windows else slice(None)]
            return _array("Float64", name, {name: axis}), _xdr(axis, ">f8")
        lat, lon = self.axes["lat"][windows[0]], self.axes["lon"][windows[1]]
        cells = np.broadcast_to(self.elevation_m(lon[None], lat[:, None]), (len(lat), len(lon)))
        data = _xdr(np.rint(cells), ">i4") if self.kind == "Int16" else _xdr(cells, ">f4")
        axes = {"lat": lat, "lon": lon}
        if "." in name:
            return f"Structure {{\n{_array(self.kind, self.name, axes)}}} {self.name};\n", data
        return self._grid(axes), data + _xdr(lat, ">f8") + _xdr(lon, ">f8")

    def _grid(self, axes):
        maps = "".join(_array("Float64", name, {name: axis}) for name, axis in axes.items())
        array = _array(self.kind, self.name, axes)
        return f"    Grid {{\n     ARRAY:\n{array}     MAPS:\n{maps}    }} {self.name};\n"


def _array(kind, name, axes):
    return f"    {kind} {name}{''.join(f'[{n} = {len(axis)}]' for n, axis in axes.items())};\n"


def _dataset(parts):
    return f"Dataset {{\n{''.join(parts)}}} grid.nc;\n".encode()


def _xdr(values, wire):
    return values.size.to_bytes(4) * 2 + values.astype(wire).tobytes()
