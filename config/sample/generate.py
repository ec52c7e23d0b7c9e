"""Writes the sample files beside this script. All of their content is synthetic.

Needs numpy, h5py and netCDF4.
"""

import struct
import zlib
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
RECORDIO_MAGIC = 0xCED7230A

type Floats = NDArray[np.float64]


def nexus_group(parent: Any, name: str, nexus_class: str, **attributes: object) -> Any:
    group = parent.create_group(name)
    group.attrs.update(NX_class=nexus_class, **attributes)
    return group


def powder_pattern(angle: Floats, heat: float) -> Floats:
    """Counts against scattering angle. Heat widens the lattice, which shrinks the rings."""
    counts: Floats = 12 + 260 * np.exp(-((angle / 3.5) ** 2))
    for order, height in [(3, 230), (4, 130), (8, 170), (11, 110), (16, 70), (19, 90), (27, 50)]:
        centre = 5.2 * np.sqrt(order) * (1 - 0.12 * heat)
        counts += height / (1 + ((angle - centre) / (0.3 + 0.25 * heat)) ** 2)
    return counts


def write_diffraction(path: Path, random: np.random.Generator) -> None:
    y, x = (np.indices((192, 256)) - np.array([[[95.5]], [[127.5]]])) / 4.4
    heats = np.linspace(0, 1, 6)
    frames = [
        powder_pattern(np.hypot(x, y), heat)
        * (1 + 0.35 * np.cos(6 * np.arctan2(y, x) + 2 * heat) * np.tanh(np.hypot(x, y) / 12) ** 2)
        for heat in heats
    ]
    angle = np.linspace(4, 30, 800)
    row = [("time", "f8"), ("temperature", "f4"), ("monitor", "u4"), ("stage", "S8")]
    log = [
        (2.5 * i, round(295 + 5 * min(i, 80) + random.normal(), 1), random.poisson(50_000), stage)
        for i, stage in enumerate(["heating"] * 80 + ["holding"] * 40)
    ]

    with h5py.File(path, "w") as file:
        file.attrs["default"] = "scan"
        scan = nexus_group(file, "scan", "NXentry", default="detector")
        scan["title"] = "Simulated powder diffraction during heating"
        scan["log"] = np.array(log, row)

        detector = nexus_group(
            scan, "detector", "NXdata", signal="counts", axes=["temperature", ".", "."]
        )
        detector["title"] = "Powder rings during heating"
        detector.create_dataset(
            "counts",
            data=np.array(frames, "u2"),
            chunks=(1, *x.shape),
            compression="gzip",
            compression_opts=9,
            shuffle=True,
        ).attrs["interpretation"] = "image"
        detector.create_dataset("temperature", data=295 + 400 * heats).attrs["units"] = "K"

        pattern = nexus_group(scan, "pattern", "NXdata", signal="intensity", axes="two_theta")
        pattern["intensity"] = (random.poisson(8 * powder_pattern(angle, 0)) / 8).astype("f4")
        pattern.create_dataset("two_theta", data=angle, dtype="f4").attrs["units"] = "degrees"


def terrain(latitude: Floats, longitude: Floats, random: np.random.Generator) -> Floats:
    """Random waves over a sphere, the shorter the weaker, scaled to a deviation of 1."""
    north, east = np.radians(latitude), np.radians(longitude)
    points = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    height = np.zeros_like(north)
    for frequency in np.geomspace(2, 24, 90):
        phase = np.tensordot(random.normal(size=3), points, 1) * frequency
        height += np.sin(phase + random.uniform(0, 2 * np.pi)) / frequency
    scaled: Floats = (height - height.mean()) / height.std()
    return scaled


def write_ocean(path: Path, random: np.random.Generator) -> None:
    days = np.array([14.0, 104, 195, 287])
    latitudes, longitudes = np.arange(-89.25, 90, 1.5), np.arange(-179.25, 180, 1.5)
    longitude, latitude = np.meshgrid(longitudes, latitudes)
    land = terrain(latitude, longitude, random) > 0.6
    currents = 5 * terrain(latitude, longitude, random)
    sun = -14 * np.cos(2 * np.pi * days / 365)[:, None, None]
    celsius = 31 * np.cos(np.radians(latitude - sun + currents)) ** 2 - 2

    with netCDF4.Dataset(path, "w") as file:
        file.title = "Sea surface temperature of an imaginary planet"
        file.Conventions = "CF-1.8"
        for name, values, units in [
            ("time", days, "days since 2020-01-01"),
            ("lat", latitudes, "degrees_north"),
            ("lon", longitudes, "degrees_east"),
        ]:
            file.createDimension(name, len(values))
            coordinate = file.createVariable(name, "f4", (name,))
            coordinate.units = units
            coordinate[:] = values
        sst = file.createVariable(
            "sst", "f4", ("time", "lat", "lon"), compression="zlib", complevel=9, fill_value=np.nan
        )
        sst.setncatts({"long_name": "sea surface temperature", "units": "degC"})
        sst[:] = np.where(land, np.nan, np.round(celsius * 4) / 4)


def encode_png(pixels: NDArray[np.uint8]) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT" + zlib.compress(rows, 9))
        + chunk(b"IEND")
    )


def draw_flower(petals: int, random: np.random.Generator) -> bytes:
    y, x = np.indices((112, 112)) - 55.5
    radius, turn = np.hypot(x, y), np.arctan2(y, x) + random.uniform(0, np.pi)
    colour = 150 + 90 * np.cos(random.uniform(0, 2 * np.pi) + np.array([0, 2.1, 4.2]))
    outline = random.uniform(30, 36) + 12 * np.cos(petals * turn)
    pixels = 215 + colour / 7
    for edge, paint in [(outline, colour * 0.85), (9, np.array([255, 236, 170]))]:
        cover = np.round(3 * np.clip((edge - radius) / 2, 0, 1))[..., None] / 3
        pixels = pixels * (1 - cover) + paint * cover
    return encode_png(pixels.astype(np.uint8))


def write_flowers(path: Path, random: np.random.Generator) -> None:
    """Images as MXNet packs them, each labelled with its number of petals."""
    records, index = b"", ""
    for key in range(72):
        petals = int(random.integers(3, 9))
        payload = struct.pack("<IfQQ", 0, petals, key, 0) + draw_flower(petals, random)
        assert struct.pack("<I", RECORDIO_MAGIC) not in payload, "this record needs splitting"
        index += f"{key}\t{len(records)}\n"
        records += struct.pack("<II", RECORDIO_MAGIC, len(payload))
        records += payload + bytes(-len(payload) % 4)
    path.write_bytes(records)
    path.with_suffix(".idx").write_text(index)


if __name__ == "__main__":
    write_diffraction(HERE / "diffraction.h5", np.random.default_rng(1))
    write_ocean(HERE / "ocean.nc", np.random.default_rng(2))
    write_flowers(HERE / "flowers.rec", np.random.default_rng(3))
