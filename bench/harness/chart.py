"""The README's chart: a panel of bars for each of the main rows."""

from html import escape

from .model import Result, Role
from .wording import figure_text

COLUMNS = 2
MARGIN = 20
PANEL_WIDTH = 420
LABEL_WIDTH = 96
LONGEST_BAR = 250
LINE_HEIGHT = 19
HEADING_HEIGHT = 44
PANEL_GAP = 12

# The chart has its own background, since a page's theme need not be the one the browser reports.
STYLE = """
text { font: 12px system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif }
text { fill: #1f2328 }
.title, text.weft { font-weight: 600 }
.title { font-size: 13px }
.note { fill: #59636e }
.page { fill: #ffffff; stroke: #d1d9e0 }
rect.weft { fill: #0969da }
rect.peer { fill: #818b98 }
rect.floor { fill: none; stroke: #818b98 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc }
  .note { fill: #9198a1 }
  .page { fill: #0d1117; stroke: #3d444d }
  rect.weft { fill: #4493f8 }
}
"""


def text(x: float, y: float, style: str, content: str, anchor: str = "start") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" class="{style}" text-anchor="{anchor}">'
            f"{escape(content)}</text>")


def bar(x: float, baseline: float, width: float, role: Role) -> str:
    return (f'<rect x="{x:.0f}" y="{baseline - 10:.0f}" width="{width:.1f}" height="12" '
            f'class="{role.name.lower()}"/>')


def panel(result: Result, left: int, top: int) -> list[str]:
    row, metric = result.row, result.row.metrics[0]
    medians = {entrant: result.median(entrant, metric) for entrant in row.entrants}
    longest = max(medians.values())
    shapes = [text(left, top + 12, "title", row.title[0].upper() + row.title[1:]),
              text(left, top + 28, "note", metric.unit)]
    for line, entrant in enumerate(sorted(medians, key=medians.__getitem__)):
        baseline = top + HEADING_HEIGHT + 4 + line * LINE_HEIGHT
        width = max(LONGEST_BAR * medians[entrant] / longest, 1)
        style = entrant.role.name.lower()
        start = left + LABEL_WIDTH
        shapes += [text(start - 8, baseline, style, entrant.label, "end"),
                   bar(start, baseline, width, entrant.role),
                   text(start + width + 6, baseline, style, figure_text(medians[entrant]))]
    return shapes


def legend(left: int, top: int) -> list[str]:
    meanings = {Role.WEFT: "Weft", Role.PEER: "Another runtime",
                Role.FLOOR: "A floor: written by hand, with no runtime"}
    shapes = [text(left, top + 12, "title", "Shorter is better"),
              text(left, top + 28, "note", "Medians on one core. Each panel has its own scale.")]
    for line, (role, meaning) in enumerate(meanings.items()):
        baseline = top + HEADING_HEIGHT + 4 + line * LINE_HEIGHT
        shapes += [bar(left, baseline, 24, role), text(left + 32, baseline, "", meaning)]
    return shapes


def render(results: list[Result]) -> str:
    charted = [result for result in results if result.row.charted]
    shapes = []
    top = MARGIN
    # The legend takes the place after the last panel.
    for first in range(0, len(charted) + 1, COLUMNS):
        band = charted[first:first + COLUMNS]
        for column, result in enumerate(band):
            shapes += panel(result, MARGIN + column * PANEL_WIDTH, top)
        if len(band) < COLUMNS:
            shapes += legend(MARGIN + len(band) * PANEL_WIDTH, top)
        lines = max([len(Role), *(len(result.row.entrants) for result in band)])
        top += HEADING_HEIGHT + lines * LINE_HEIGHT + PANEL_GAP

    width, height = COLUMNS * PANEL_WIDTH + MARGIN, top
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        "<title>The cost of Weft beside other runtimes</title>",
        f"<style>{STYLE}</style>",
        f'<rect x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="6" class="page"/>',
        *shapes,
        "</svg>\n",
    ])
