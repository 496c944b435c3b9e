"""How figures are written, the same in every kind of output."""

import math

METHOD = ("Each figure is a median of interleaved rounds, ± half their interquartile range. A "
          "ratio is the program's figure over Weft's, as the median of the ratios within each "
          "round. For I/O, it is to Weft's default back end, which comes first.")


def figure_text(figure: float) -> str:
    """Three significant digits, with no exponent."""
    if figure == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(float(f"{figure:.3g}"))))
    return f"{round(figure, decimals):,.{max(decimals, 0)}f}"


def spread_text(spread: float | None) -> str:
    return "" if spread is None else f"±{spread:.0%}"


def ratio_text(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.2f}×" if 0.1 <= ratio < 10 else f"{figure_text(ratio)}×"
