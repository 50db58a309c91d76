"""Fonts for letters that matplotlib's own lacks, such as Chinese, Japanese and Korean ones."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

REGULAR_WEIGHT = 400
FAMILIES = (
    *(
        "Microsoft YaHei",
        "Microsoft JhengHei",
        "Yu Gothic",
        "Meiryo",
        "Malgun Gothic",
        "MS Gothic",
        "SimSun",
    ),  # Windows
    *("PingFang SC", "Hiragino Sans GB", "Hiragino Sans", "Apple SD Gothic Neo", "Arial Unicode MS"),  # macOS
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei"),  # Linux
    *("WenQuanYi Zen Hei", "Droid Sans Fallback", "IPAGothic", "NanumGothic"),
)


def choose_fonts(figure: Figure) -> bool:
    """Give each text fonts that have its letters, and say whether every letter was found."""
    found = [_choose_font(text) for text in figure.findobj(Text)]
    return all(found)


def _choose_font(text: Text) -> bool:
    if text.get_text().isascii():
        return True
    wanted = set(map(ord, text.get_text().replace("\n", "")))
    lacking = wanted - _letters(str(font_manager.findfont(FontProperties())))
    if not lacking:
        return True
    # Many of these fonts have no bold, and matplotlib logs a complaint when it is asked for one.
    text.set_fontweight("normal")
    families = ["sans-serif"]
    for family, path in _listed_fonts():
        if lacking & _letters(path):
            families.append(family)
            lacking -= _letters(path)
        if not lacking:
            break
    text.set_fontfamily(families)
    if not lacking:
        return True
    # matplotlib lists the fonts once and keeps the list, so a font installed since then is known only by its file.
    for path in _installed_fonts():
        if wanted <= _letters(path):
            text.set_fontproperties(FontProperties(fname=path, size=text.get_fontsize()))
            return True
    return False


def _listed_fonts() -> Iterator[tuple[str, str]]:
    """The family and file of those on matplotlib's list. To ask it for any other would fill the log."""
    paths = {font.name: font.fname for font in font_manager.fontManager.ttflist if font.weight == REGULAR_WEIGHT}
    return ((family, paths[family]) for family in FAMILIES if family in paths)


@cache
def _installed_fonts() -> list[str]:
    paths = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):
            if FT2Font(path).family_name in FAMILIES:
                paths.append(path)
    return paths


@cache
def _letters(path: str) -> frozenset[int]:
    """None, for a font that has been removed or cannot be read."""
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
