"""Kinds of evidence, and how the model did with each on curves that it had not seen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Known:
    """What a curve rests on."""

    recipe: bool = True
    other_batches: int = 0
    """0, 1, or 2 for any more."""
    own_points: bool = False
    is_late: bool = False
    """Its own points reach the middle of a typical study, and not only its first days."""

    @property
    def words(self) -> str:
        """Such as "recipe, other batches and own points"."""
        parts = []
        if self.recipe:
            parts.append("recipe")
        if self.other_batches:
            parts.append("1 other batch" if self.other_batches == 1 else "other batches")
        if self.own_points:
            parts.append("own points to mid-study" if self.is_late else "own points")
        if len(parts) < 2:
            return f"{parts[0] if parts else 'the training curves'} alone"
        return f"{', '.join(parts[:-1])} and {parts[-1]}"


@dataclass(frozen=True)
class Score:
    """One kind of evidence on held-out curves. Errors are mean absolute, over their measured points."""

    evidence: str
    curves: int
    mae_pct: float
    baseline_mae_pct: float
    """The median curve's, on the same points."""
    coverage_90: float | None = None
    """The share of those points that were inside the band."""
