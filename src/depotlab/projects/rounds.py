"""From a brief to a proposal, and from a proposal to a round of the project."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

import depotlab
from depotlab.core.errors import InputError
from depotlab.core.result import listed
from depotlab.design import design_batches, read_brief
from depotlab.model.protocols import CurveModel
from depotlab.projects.project import Basis, Project, Round
from depotlab.projects.proposals import Proposal
from depotlab.projects.stored_tables import columns_of
from depotlab.tables import settled

ONE_MONTH = ({"day": 1, "max_pct": 15}, {"day": 14, "min_pct": 30, "max_pct": 60}, {"day": 28, "min_pct": 70})
USUAL_RANGES = {"drug_polymer_ratio": {"min": 0.2, "max": 0.6}, "particle_size_um": {"min": 30, "max": 100}}


def first_brief(project: Project) -> dict[str, Any]:
    """A month's target, within what the laboratory has used so far."""
    latest = project.latest_recipe() or {"drug": "risperidone"}
    recipes = project.leaving_out(project.basis_of("").leave_out)
    vary: dict[str, Any] = dict(USUAL_RANGES)
    for name in USUAL_RANGES:
        if name in recipes.recipes and recipes.recipes[name].nunique() > 1:
            used = recipes.recipes[name]
            vary[name] = {"min": float(f"{used.min():.3g}"), "max": float(f"{used.max():.3g}")}
    if recipes.grades():
        vary["polymer"] = recipes.grades()
    drug: dict[str, Any] = {name: latest[name] for name in ("drug", "smiles") if name in latest}
    return {**drug, "window": list(ONE_MONTH), "vary": vary}


def learned_from(project: Project, brief: Mapping[str, Any], basis: Basis) -> Project:
    """The batches that a design is given. The brief's reference is always among them."""
    reference = read_brief(brief).reference
    return project.leaving_out([name for name in basis.leave_out if not reference or name != reference.formulation])


def propose(
    project: Project,
    name: str,
    brief: Mapping[str, Any],
    basis: Basis,
    model: CurveModel,
    model_name: str,
    seed: int = 0,
) -> Proposal:
    """The next round for a brief. Its batches get names that the project has never used."""
    saved_brief = project.with_brief(name, brief).briefs[name]
    batches = learned_from(project, saved_brief, basis)
    used_names = [*project.spellings.names, *(proposed for made in project.rounds for proposed in made.names)]
    design = design_batches(
        saved_brief, batches.formulations(), batches.measured(), model, seed=seed, reserved_names=used_names
    )
    return Proposal(
        design=design,
        made_on=date.today().isoformat(),
        brief_name=name,
        brief=saved_brief,
        model_name=model_name,
        seed=seed,
        version=depotlab.__version__,
        recipes=batches.formulations(),
        release=batches.measured(),
    )


def with_round(project: Project, number: int, proposal: Proposal) -> Project:
    """The project with a stored proposal's batches, as they were shown. They take the place of none."""
    if any(made.proposal == number for made in project.rounds):
        raise InputError("These batches are in the project already.")
    recipes = proposal.design.recipes.drop(columns="pass_probability")
    names = recipes["formulation"].tolist()
    in_use = [name for name in names if project.spellings.saved(name) in project.spellings.names]
    if in_use:
        raise InputError(f"Since this was proposed, other batches were named {listed(in_use)}. Propose again.")
    made = Round(number, {name: name for name in names})
    return replace(project.with_recipes(settled(recipes)), rounds=(*project.rounds, made))


def is_outdated(project: Project, basis: Basis, proposal: Proposal) -> bool:
    """Whether the measured batches have changed since, so that proposing again would know more."""
    now = learned_from(project, project.brief_today(proposal.brief), basis)

    def renamed(table: pd.DataFrame | None) -> pd.DataFrame | None:
        return None if table is None else table.assign(formulation=table["formulation"].map(project.name_today))

    then = _measured_content(renamed(proposal.recipes), renamed(proposal.release))
    return _measured_content(now.recipes, now.release) != then


def _measured_content(recipes: pd.DataFrame | None, release: pd.DataFrame | None) -> object:
    if release is None or release.empty:
        return None
    if recipes is None or recipes.empty:
        return columns_of(release)
    measured = recipes[recipes["formulation"].isin(release["formulation"])]
    return columns_of(release), columns_of(measured.dropna(axis=1, how="all"))
