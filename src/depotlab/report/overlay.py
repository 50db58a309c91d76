"""A figure that has a panel for each batch, as one panel for the screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from depotlab.report.description import Axis, Figure, OnePanelEach, Panel, first_of, sentences
from depotlab.report.marks import Band, Bundle, Line, Mark, Points
from depotlab.report.palette import COLOURS, MUTED

MAX_NAMED = 24


def overlaid(figure: Figure, each: OnePanelEach) -> Figure:
    """Each subject in a colour of its own, with the first on top. Those past `MAX_NAMED` are grey lines."""
    panels = figure.panels
    context = _context(panels)
    free_colours = [colour for colour in COLOURS if all(mark.colour != colour for mark in context)]
    has_all_bands = len(panels) <= each.overlaid_bands
    whole = _merged(panels, free_colours, has_all_bands)
    strips = [panel.strip for panel in panels if panel.strip]
    strip = _merged(strips, free_colours, has_all_bands) if strips else None
    notes = [first_of(len(panels), each.total, each.noun), figure.note]
    if not has_all_bands and any(isinstance(mark, Band) for mark in panels[0].marks):
        notes.append(f"The 90% band is that of {_subject(panels[0])}.")
    return Figure([replace(whole, title=figure.title, strip=strip)], note=sentences(*notes))


def _merged(panels: Sequence[Panel], colours: Sequence[str], has_all_bands: bool) -> Panel:
    marks = _context(panels)
    if len(panels) == 1:
        marks += [mark for mark in panels[0].marks if mark.role == "detail"]
    if len(panels) > MAX_NAMED:
        marks.append(_others(panels[MAX_NAMED:]))
    for row in reversed(range(min(len(panels), MAX_NAMED))):
        for mark in _subject_marks(panels[row], colours[row % len(colours)]):
            if isinstance(mark, Band) and row > 0:
                # Filled bands on top of each other turn to mud.
                marks.append(replace(mark, opacity=0) if has_all_bands else _middle(mark))
            else:
                marks.append(mark)
    x = _widest([panel.x for panel in panels])
    y = _widest([panel.y for panel in panels])
    return Panel(panels[0].title, x, y, marks)


def _context(panels: Sequence[Panel]) -> list[Mark]:
    """Panels share the very same marks as their context, so each is kept once."""
    return list(dict.fromkeys(mark for panel in panels for mark in panel.marks if mark.role == "context"))


def _subject(panel: Panel) -> str:
    return panel.subject or panel.title


def _subject_marks(panel: Panel, colour: str) -> Iterator[Mark]:
    """The first stands for the subject in the legend."""
    subject = _subject(panel)
    main, *others = (mark for mark in panel.marks if mark.role == "subject")
    yield replace(main, name=subject, colour=colour, group=subject)
    for mark in others:
        yield replace(mark, name=f"{subject}, {mark.name.lower()}", colour=colour, group=subject, in_legend=False)


def _middle(band: Band) -> Line:
    return Line(band.x, band.middle, name=band.name, colour=band.colour, group=band.group, role=band.role)


def _others(panels: Sequence[Panel]) -> Bundle:
    lines = []
    for panel in panels:
        main = next(_subject_marks(panel, MUTED))
        if isinstance(main, Band):
            lines.append(_middle(main))
        elif isinstance(main, Line | Points):
            lines.append(Line(main.x, main.y, name=main.name))
    return Bundle(lines, name=f"{len(lines):,} more", colour=MUTED, width=0.5)


def _widest(axes: Sequence[Axis]) -> Axis:
    ends = [axis.end for axis in axes if axis.end is not None]
    return replace(axes[0], end=max(ends) if len(ends) == len(axes) else None)
