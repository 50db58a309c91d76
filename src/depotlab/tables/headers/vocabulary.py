"""The columns that the product knows, and the usual names for each. Users map any other name."""

import re
from dataclasses import dataclass

from depotlab.tables.headers.units import words_of

MAX_NAME_LETTERS = 60
VAGUE_NAME_RANK = 2
"""That of headers such as "Sample" and "ID", which may name batches or number samples."""
SUBJECTS = "subject|subj|usubjid|animal|patient|volunteer|rat|rabbit|dog|mouse"
_POLYMER = "(polymer |plga |pla )?"
_WEIGHT = "(mw|m w|mol(ecular|ar)? (weight|wt|mass))"
_LOADING = "((drug |api )?(load(ing)?|content)( capacity)?|dl|lc|dlc)"
_AS_PUT_IN = "(theoretical|theor|theo|target|nominal)"
# Each column's spellings, best first: where a table has several, the first fills in and the next fill its gaps.
_COLUMNS = {
    "formulation": [
        "(formulation|formula|recipe|formulazione|formulacion|formulierung|rezeptur|处方)"
        "( (name|id|code|no|number|index))?",
        "(batch|lot|curve|charge|lotto|lote|批号|product)( (name|id|code|no|number))?",
        "(sample|run|experiment|probe|campione|group)( (name|id|code))?|name|id|code",
    ],
    "replicate": [
        f"(rep|replicates?|replica|repeat|unit|vessel|vial|tube|tablet|cell|flask|trial|{SUBJECTS})( (id|no|number))?"
    ],
    "drug": ["(drug|api|compound|active|drug substance|protein|peptide)( name)?"],
    "smiles": ["(drug |canonical |isomeric )?smiles"],
    "drug_mw": [f"(drug|api) {_WEIGHT}|{_WEIGHT} (of )?(drug|api)"],
    "drug_tpsa": ["(drug |api )?(t?psa|(topological )?polar surface area)"],
    "drug_logp": ["(drug |api )?[cx]?log ?p"],
    "polymer": ["(polymer|plga)( (grade|type|name))?|grade"],
    "polymer_mw_kda": [
        f"(initial )?{_POLYMER}(mw|m w)|mw (of )?(polymer|plga)",
        f"{_POLYMER}{_WEIGHT}|polymer weight|{_WEIGHT} (of )?(polymer|plga)",
    ],
    "lactide_pct": [f"{_POLYMER}(lactide|la|lactic acid)( (content|fraction))?"],
    "polymer_mass": ["(polymer|plga) (amount|mass)|(amount|mass) of (polymer|plga)"],
    "viscosity": [f"{_POLYMER}(iv|i v|inherent viscosity)"],
    "glycolide_pct": [f"{_POLYMER}(glycolide|ga|glycolic acid)( (content|fraction))?"],
    "lactide_ratio": [f"{_POLYMER}(ratio )?(la ga|l g|lactide (to )?glycolide|pla pga|copolymer)( ratio)?"],
    "method": ["(formulation |preparation |emulsion |manufacturing )?(method|process|technique)|emulsion( type)?"],
    "drug_polymer_ratio": ["(initial )?(drug (to )?polymer|d p)( ratio)?"],
    "polymer_drug_ratio": ["(initial )?(polymer (to )?drug|p d)( ratio)?"],
    "particle_size_um": [
        "(mean |median |average )?(particle |microsphere |microparticle )?(size|diameter)( d ?v? ?50)?|[dx] ?v? ?50",
        "((mean )?(particle )?(size|diameter) )?(d ?4 ?3|vmd|volume mean diameter|z ave?(rage)?)",
    ],
    "theoretical_loading_pct": [f"{_AS_PUT_IN} {_LOADING}|{_LOADING} {_AS_PUT_IN}|tdl"],
    "loading_pct": [f"((actual|measured|experimental|practical) )?{_LOADING}( (actual|measured))?"],
    "encapsulation_pct": ["(drug )?(encapsulation|entrapment)( (efficiency|eff|rate))?|ee|e e"],
    "enhancer_pct": [
        "(solubility )?enhancer( (concentration|conc))?|medium surfactant"
        "|(surfactant|(tween|polysorbate)( ?[28]0)?|sds|sls) in (the )?(release )?(medium|buffer)"
    ],
    "end_cap": [f"{_POLYMER}(end ?(cap|group)(ped|ping)?|termination|terminal group)"],
    "temperature_c": ["(test |medium |release |bath )?(temperature|temp)"],
    "medium_ph": ["(medium |buffer |release |dissolution )?ph( of (the )?medium)?"],
    "storage_months": [
        "(storage|stability|ag(e)?ing)( (time|period|duration|(time ?|pull )?point|pull))?"
        "|(time )?(stored|in storage|on stability)( for)?"
    ],
    "storage_condition": ["(storage|stability) conditions?"],
    "test_type": ["test type"],
    "analyte": ["analyte( name)?"],
    "status": ["(batch |run )?status"],
    "dosage_form": ["dosage form"],
    "study": ["study( id)?|doi|lab(oratory)?"],
    "protein_kda": [f"(protein|peptide)( ({_WEIGHT}|mass))"],
    "protein_pi": ["(protein |peptide )?(pi|isoelectric point)"],
    "sequence": ["(protein |peptide |amino acid )?sequence"],
    "pva_pct": ["pva( (concentration|conc))?( in (the )?outer phase)?"],
    "dose_mg": ["dose|(drug|api) (dose|amount|mass)|(amount|mass) of drug|total drug"],
    "vessel_ml": ["(vessel|medium|total)( volume| vol)"],
    "sample_ml": ["(sample|sampling|aliquot)( volume| vol)"],
    "notes": ["notes?|comments?|remarks?|observations?"],
    "time": [
        "((elapsed|sampling|sample|release|incubation|dissolution|nominal|study|pull) )?"
        "(times?|tempo|zeit|temps|tiempo|时间|t|timepoints?)( (points?|elapsed))?|elapsed|pull point"
        "|time (after|post|since|from) (dos(e|ing)|start)|tad",
        "((sampling|sample) )?(date|datum|date ?(and )?time|timestamp|clock( time)?)|sampled( (at|on))?",
    ],
}


@dataclass(frozen=True)
class KnownName:
    """`rank` is 0 for a column's surest names, and higher for vaguer ones."""

    column: str
    rank: int


_KNOWN_NAMES = [KnownName(column, rank) for column, names in _COLUMNS.items() for rank in range(len(names))]
_ANY_NAME = re.compile(
    "|".join(f"(?P<n{number}>{_COLUMNS[name.column][name.rank]})" for number, name in enumerate(_KNOWN_NAMES))
)


def known_name(text: str) -> KnownName | None:
    """The column that a header names, once its unit is taken off."""
    words = words_of(text)
    match = _ANY_NAME.fullmatch(words) if len(words) < MAX_NAME_LETTERS else None
    if match is None or match.lastgroup is None:
        return None
    return _KNOWN_NAMES[int(match.lastgroup.removeprefix("n"))]
