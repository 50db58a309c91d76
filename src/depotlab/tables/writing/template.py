"""A workbook to fill in."""

import io
from typing import Any

from depotlab.chemistry.drugs import known_drugs
from depotlab.chemistry.grades import grades
from depotlab.core.formulations import QUANTITIES, label_of
from depotlab.tables.writing.files import WORKBOOK_OPTIONS

ROWS = 2_000
_RECIPE = {
    "formulation": ("Example A", "Example B"),
    "drug": ("risperidone", "risperidone"),
    "smiles": (None, None),
    "polymer": ("Resomer RG 503 H", "Resomer RG 753 S"),
    "polymer_mw_kda": (None, 34),
    "lactide_pct": (None, None),
    "method": ("O/W", "O/W"),
    "drug_polymer_ratio": (0.33, 0.5),
    "particle_size_um": (45, 80),
    "loading_pct": (20, 28),
    "encapsulation_pct": (80, 84),
    "enhancer_pct": (0, 0),
    "temperature_c": (37, 37),
    "medium_ph": (7.4, 7.4),
}
_RELEASE = [("Example A", day, pct) for day, pct in [(1, 6), (3, 11), (7, 24), (14, 63), (21, 88), (28, 95)]]
_RELEASE += [("Example B", day, pct) for day, pct in [(1, 3), (3, 5), (7, 9)]]
_HELP = [
    "How to fill this in",
    "The rows named Example are made up. Type over them.",
    "Recipes has one row for each batch. Leave a cell empty if you do not know it.",
    "Choose a drug from the list, or give its SMILES.",
    "A polymer grade gives a typical weight and lactide content. A figure that you type wins over the grade's.",
    "Release has one row for each sample, under the batch's name from Recipes. Running batches belong here too.",
    "Then run: depotlab predict THIS.xlsx --measured THIS.xlsx --out report.html",
]


def template_bytes() -> bytes:
    """Sheets for recipes and release, with units, drop-down lists and an example."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, WORKBOOK_OPTIONS) as book:
        style = book.add_format({"bold": True, "bg_color": "#E3EEF6", "bottom": 1, "text_wrap": True, "valign": "top"})

        def table(name: str, headers: list[str], rows: Any) -> Any:
            sheet = book.add_worksheet(name)
            sheet.set_column(0, len(headers) - 1, 18)
            sheet.set_row(0, 32)
            sheet.write_row(0, 0, headers, style)
            sheet.freeze_panes(1, 1)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 0, row)
            return sheet

        recipes = table("Recipes", [label_of(name) for name in _RECIPE], zip(*_RECIPE.values(), strict=True))
        release = table("Release", ["Formulation", "Time (days)", "Released (%)", "Replicate", "SD (%)"], _RELEASE)
        book.add_worksheet("Help").write_column(0, 0, _HELP)
        lists = book.add_worksheet("Lists")
        lists.hide()
        choices = {
            "drug": known_drugs(),
            "polymer": [grade.name for grade in grades()],
            "method": ["O/W", "S/O/W", "W/O/W"],
        }
        for letter, (name, items) in zip("ABC", choices.items(), strict=True):
            lists.write_column(f"{letter}1", items)
            at = list(_RECIPE).index(name)
            cells = f"=Lists!${letter}$1:${letter}${len(items)}"
            recipes.data_validation(1, at, ROWS, at, {"validate": "list", "source": cells, "show_error": False})
        for at, name in enumerate(_RECIPE):
            quantity = QUANTITIES.get(name)
            if quantity:
                limits = {"criteria": "between", "minimum": quantity.low, "maximum": quantity.high}
                message = f"Expected {quantity.low:g} to {quantity.high:g} {quantity.unit}."
                recipes.data_validation(1, at, ROWS, at, {"validate": "decimal", "error_message": message, **limits})
        release.data_validation(1, 0, ROWS, 0, {"validate": "list", "source": f"=Recipes!$A$2:$A${ROWS}"})
    return content.getvalue()
