"""The published data sets: where they come from, and the local copies, checked by their SHA-256."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.files import PathLike, write_atomically
from depotlab.core.result import Result, Summary
from depotlab.experiment import read_formulations
from depotlab.papers.datasets.depots import read_depot_set
from depotlab.papers.datasets.proteins import inputs_at_hand, read_protein_set
from depotlab.tables import read_release

FOLDER_VARIABLE = "DEPOTLAB_DATA"


@dataclass(frozen=True)
class PublishedSet:
    """One file, as its authors published it."""

    about: str
    credit: str
    file_name: str
    sha256: str
    url: str


PUBLISHED = {
    "bao2025": PublishedSet(
        about="321 release curves of small molecules from PLGA microparticles",
        credit="Bao, Kim, Kwok, Le Devedec and Allen, Sci Data 12:364 (2025); doi:10.17632/zzvtdrcy76.2; CC BY 4.0",
        file_name="mp_dataset_initial.xlsx",
        sha256="f11677ff44a7f5b469e6a1f9296d416eb723fcdef3e9f6c44902e44a72d92d36",
        url="https://raw.githubusercontent.com/semmatoninn/CHE1147-ML/"
        "e47569ef0341836f273adabcf1721e6c871b94a4/data/mp_dataset_initial.xlsx",
    ),
    "bannigan2023": PublishedSet(
        about="181 release curves of small molecules from particles and cylinders of several polyesters",
        credit="Bannigan et al., Nat Commun 14:35 (2023); github.com/aspuru-guzik-group/long-acting-injectables; MIT",
        file_name="Dataset_17_feat.xlsx",
        sha256="11e53a2196b88808e6bdbcf7e137524cf362706539f97e588e38baecf0bf86d2",
        url="https://raw.githubusercontent.com/aspuru-guzik-group/long-acting-injectables/"
        "0df9c4aafab2c2a41ed3f28752c4ebcb0daf63ab/few_shot_models/Dataset_17_feat.xlsx",
    ),
    "szlek2013": PublishedSet(
        about="68 release curves of proteins from PLGA, with 300 inputs",
        credit="Szlęk et al., Int J Nanomedicine (2013); doi:10.2147/IJN.S53364; GPL-3",
        file_name="PLGA_300in_SR_BAZA.txt",
        sha256="68d6ff4e73e88f22ba503f938cd655a2553e4b69ea25a175c6c988c42eda2232",
        url="https://raw.githubusercontent.com/jszlek/h2o_AutoML_Python/"
        "59aae3da9084fca64a22d625359b931f176c9818/PLGA_300in_SR_BAZA.txt",
    ),
}


def data_folder() -> Path:
    """Where the copies are kept: $DEPOTLAB_DATA, or the user's cache folder."""
    import pooch

    return Path(os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("depotlab"))


def published_file(name: str) -> Path:
    """The local copy of a set. Nothing is downloaded unless the user asks for it."""
    path = data_folder() / _named(name).file_name
    if not _is_here(name):
        raise InputError(
            f"The {name} data set is not on this machine. Run `depotlab data download {name}`, "
            f"or `depotlab data add {path.name}` if you have a copy."
        )
    return path


def load_published(name: str, copy: Path | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The formulations and release tables of a set, in the product's columns."""
    path = copy or published_file(name)
    if name == "bannigan2023":
        return read_depot_set(path)
    if name == "szlek2013":
        recipes, release = read_protein_set(path)
        return inputs_at_hand(recipes), release
    recipes = read_formulations(path)
    # The authors take Mn as the weight of the four polymers that have no other.
    recipes["polymer_mw_kda"] = recipes["polymer_mw_kda"].fillna(recipes["Polymer Mn"])
    # These are given for too few recipes to learn from.
    return recipes.drop(columns=["PDI", "Polymer Mn"]), read_release(path)


def download_published(name: str) -> Path:
    """Fetch a set, unless a sound copy is here already."""
    import pooch

    wanted = _named(name)
    try:
        return Path(pooch.retrieve(wanted.url, f"sha256:{wanted.sha256}", wanted.file_name, data_folder()))
    except (OSError, ValueError) as error:
        cause = "it does not match its checksum" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Cannot download {name} from {wanted.url} ({cause}). Get {wanted.file_name} another way, "
            f"then run `depotlab data add {wanted.file_name}`."
        ) from error


def add_published(file: PathLike) -> Path:
    """Keep a local copy of a published file, which is recognised by its checksum."""
    try:
        digest = _sha256(Path(file))
        data_folder().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot open {error.filename}: {error.strerror}.") from error
    for known in PUBLISHED.values():
        if digest == known.sha256:
            return write_atomically(data_folder() / known.file_name, Path(file).read_bytes())
    expected = " or ".join(known.file_name for known in PUBLISHED.values())
    raise InputError(
        f"{file} has SHA-256 {digest[:12]}..., expected that of {expected} as published. "
        "A copy that was opened and saved again no longer matches."
    )


@dataclass(frozen=True, eq=False, repr=False)
class PublishedSets(Result):
    """The published sets, and which of them are on this machine."""

    folder: Path
    here: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"name": name, "here": name in self.here, **vars(known)} for name, known in PUBLISHED.items()
        )

    def summary(self) -> Summary:
        table = self.to_frame()[["name", "here", "about", "credit"]]
        hint = "`depotlab data download NAME` fetches a set, and `depotlab data add FILE` takes your own copy."
        return Summary("Published data", f"Copies are kept in {self.folder}.", {"Sets": table}, [hint])


def published_sets() -> PublishedSets:
    """List the sets."""
    return PublishedSets(data_folder(), tuple(filter(_is_here, PUBLISHED)))


def _named(name: str) -> PublishedSet:
    if name not in PUBLISHED:
        raise unknown_choice("The data set", name, PUBLISHED)
    return PUBLISHED[name]


def _is_here(name: str) -> bool:
    path = data_folder() / PUBLISHED[name].file_name
    return path.is_file() and _sha256(path) == PUBLISHED[name].sha256


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
