"""Model files: a zip of a JSON manifest and NumPy arrays. Nothing in one is ever run as code."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import depotlab
from depotlab.core.errors import DepotlabError, ModelFileError
from depotlab.core.files import PathLike, write_atomically
from depotlab.core.result import plain

NEWEST_FORMAT_VERSION = 3
MAX_UNPACKED_BYTES = 1_000_000_000
MANIFEST = "manifest.json"

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class ModelFile:
    """What is stored. A library's own portable format goes in `arrays` as bytes (uint8)."""

    kind: str
    data_hash: str
    seed: int
    held_out: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)
    format_version: int = 1
    """Each kind has its own, so that an older depotlab still opens the kinds that have not changed."""

    def write(self, path: PathLike) -> Path:
        """Write atomically. The same model gives the same bytes."""
        manifest = {"format_version": self.format_version, "depotlab_version": depotlab.__version__}
        manifest |= {key: getattr(self, key) for key in ("kind", "data_hash", "seed", "held_out", "settings")}
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(plain(manifest), indent=1), zipfile.ZIP_DEFLATED)
            for name, array in self.arrays.items():
                member = io.BytesIO()
                np.save(member, array, allow_pickle=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED)
        return write_atomically(path, content.getvalue())


@contextmanager
def opened_model_file(path: PathLike) -> Iterator[ModelFile]:
    """Read a model file. Build the model inside the `with`, so that a missing part is reported as damage."""
    try:
        yield _read(Path(path))
    except DepotlabError:
        raise
    except OSError as error:
        raise ModelFileError(f"Cannot open the model file {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ModelFileError(f"{path} is damaged or is not a depotlab model file ({error}). Train it again.") from error


def _read(path: Path) -> ModelFile:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ModelFileError(f"{path} unpacks to more than {MAX_UNPACKED_BYTES / 1e6:.0f} MB, the limit.")
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format_version"] > NEWEST_FORMAT_VERSION:
            raise ModelFileError(
                f"{path} has format version {manifest['format_version']}, and this depotlab reads up to "
                f"{NEWEST_FORMAT_VERSION}. It was written by a newer depotlab: upgrade to open it."
            )
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
    stamp = manifest["kind"], manifest["data_hash"], manifest["seed"]
    return ModelFile(*stamp, manifest["held_out"], manifest["settings"], arrays, manifest["format_version"])


def hash_tables(*tables: pd.DataFrame) -> str:
    """A fingerprint of training data."""
    return hashlib.sha256(
        "".join(table.to_csv(index=False, lineterminator="\n") for table in tables).encode()
    ).hexdigest()


def prefixed(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """One part's arrays, under its own folder in the file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> dict[str, NDArray[Any]]:
    """The reverse of `prefixed`."""
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
