"""What the user says that a column is. It overrules the product's own reading of a header."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from depotlab.core.columns import Role
from depotlab.core.errors import InputError, unknown_choice
from depotlab.core.formulations import ALL_CONDITIONS, QUANTITIES, TEXT_LABELS
from depotlab.tables.headers.cues import Cue, cues_in
from depotlab.tables.headers.header import Header, header_of
from depotlab.tables.headers.units import Kind, Unit, folded, unit_named

RELEASE_MEANINGS = {
    "release": "Cumulative release",
    "curve": "One batch’s cumulative release",
    "remaining": "Drug remaining",
    "release_per_interval": "Release since the last sample",
}
OWN = "own"
IGNORE = "ignore"
SD = "sd"
PLASMA = "plasma"
ROOT_OF_TIME = "root_of_time"
ROLE_MEANINGS = {
    "setting": "A setting that you choose",
    "outcome": "An outcome, measured on a batch",
    "condition": "A condition of a test",
    "record": "A record, such as who or when",
}
MEANINGS = {
    "formulation": "Batch name",
    "replicate": "Replicate",
    "time": "Time",
    ROOT_OF_TIME: "Square root of the time",
    **RELEASE_MEANINGS,
    SD: "Standard deviation",
    PLASMA: "Plasma level",
    "subject": "Subject",
    **{name: label for name, label in TEXT_LABELS.items() if name not in ("formulation", "measurements")},
    **{name: quantity.label for name, quantity in QUANTITIES.items()},
    "lactide_ratio": "Lactide-to-glycolide ratio",
    "polymer_drug_ratio": "Polymer-to-drug ratio",
    "theoretical_loading_pct": "Theoretical loading",
    "viscosity": "Inherent viscosity",
    "polymer_mass": "Polymer weighed in",
    "dose_mg": "Dose of drug",
    "vessel_ml": "Volume of medium",
    "sample_ml": "Volume of a sample",
    "notes": "Notes",
    **ROLE_MEANINGS,
    OWN: "A column of your own",
    IGNORE: "Not to be read",
}
"""All that a column can be said to be, each with its label."""
_WITH_UNIT = re.compile(r"(?P<name>[^()]*)\((?P<unit>.*)\)\s*")
# Lower than any of the product's own ranks, so that the user's column wins.
_USERS_RANK = -1
_COLUMN_OF_MEANING = {ROOT_OF_TIME: "time", "subject": "replicate"}
_MEANING_OF_CUE = {Cue.SD: SD, Cue.REMAINING: "remaining", Cue.INTERVAL: "release_per_interval", Cue.RELEASE: "release"}
_NOT_OF_A_BATCH = ("formulation", "replicate", "time", "notes", *ALL_CONDITIONS)
_ROLE_MARK = re.compile(rf"(?P<title>.*\S) \((?P<role>{'|'.join(ROLE_MEANINGS)})\)", re.S)


@dataclass(frozen=True)
class Meaning:
    """What one column is. `stated_unit` was given in brackets; `usual_unit` is the ending of a name like time_days."""

    key: str
    stated_unit: Unit | None
    usual_unit: Unit | None

    @classmethod
    def of(cls, header: str, text: str) -> "Meaning":
        """From text such as "particle size (nm)", "time_days" or "ignore"."""
        name = text.strip()
        stated_unit = None
        match = _WITH_UNIT.fullmatch(name)
        if match:
            name = match["name"].strip()
            stated_unit = unit_named(match["unit"])
            if stated_unit is None or stated_unit.kind == Kind.OTHER:
                raise InputError(f'The unit of "{header}" is "{match["unit"]}", expected one such as h, %, nm or kDa.')
        key = _key_named(name)
        if key is None:
            raise unknown_choice(f'The meaning of "{header}"', name, MEANINGS)
        return cls(key, stated_unit, header_of(name).unit)


@dataclass(frozen=True, eq=False)
class Glossary:
    """Meanings by header, in any letter case."""

    meanings: Mapping[str, Meaning] = field(default_factory=dict)

    @classmethod
    def of(cls, columns: Mapping[str, str]) -> "Glossary":
        """From `Source.columns`."""
        return cls({spelling_of(str(header)): Meaning.of(header, str(text)) for header, text in columns.items()})

    def header(self, text: str) -> Header:
        """A header as the user explained it, or else as the product reads it."""
        text, marked_role = without_role_mark(text)
        header = header_of(text)
        if not self.meanings and not marked_role:
            return header
        meaning = self.meanings.get(spelling_of(text))
        if meaning is None and header.unit:
            # It may be named without its unit, and then the unit in the file holds.
            meaning = self.meanings.get(spelling_of(header.name))
            meaning = meaning and replace(meaning, stated_unit=None)
        if meaning is None:
            return in_role(header, marked_role) if marked_role else header
        if meaning.key in ROLE_MEANINGS:
            return in_role(replace(header, unit=meaning.stated_unit or header.unit), Role(meaning.key))
        column = _COLUMN_OF_MEANING.get(meaning.key, meaning.key)
        return Header(
            name=header.name,
            unit=meaning.stated_unit or header.unit or meaning.usual_unit,
            column=None if column in (*RELEASE_MEANINGS, PLASMA, SD, OWN, IGNORE) else column,
            rank=_USERS_RANK,
            meaning=meaning.key,
            is_unit_confirmed=meaning.stated_unit is not None,
            role=marked_role,
        )

    def batch_in(self, text: str) -> str | None:
        """The name in a line such as "Batch: F1"."""
        label, _, name = text.partition(":")
        is_batch = self.header(label).column == "formulation" and label.strip().casefold() != "product"
        return name.strip() if is_batch and name.strip() else None


def without_role_mark(text: str) -> tuple[str, Role | None]:
    """ "Hardness (N) (outcome)" is the header "Hardness (N)", and its role."""
    match = _ROLE_MARK.fullmatch(text) if text.endswith(")") else None
    return (match["title"], Role(match["role"])) if match else (text, None)


def in_role(header: Header, role: Role) -> Header:
    """A known column stays so, if it can play that part. A "Temperature" that is a setting is not the test's."""
    if role == Role.CONDITION:
        stays_known = header.column in ALL_CONDITIONS
    else:
        stays_known = header.column is not None and header.column not in _NOT_OF_A_BATCH
    if stays_known:
        return replace(header, role=role)
    return Header(header.name, header.unit, meaning=OWN, role=role)


def spelling_of(header: str) -> str:
    """Alike for headers that differ only in letter case, accents or spacing."""
    return "".join(folded(header).split())


def _key_named(name: str) -> str | None:
    for key, label in MEANINGS.items():
        if spelling_of(name) in (key, spelling_of(label)):
            return key
    header = header_of(name)
    if header.column in MEANINGS:
        return header.column
    return next((key for cue, key in _MEANING_OF_CUE.items() if cue in cues_in(header.name)), None)
