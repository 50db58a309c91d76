"""From a brief to a proposal, and from a proposal to a round of the project."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import depotlab
from depotlab.core.errors import InputError
from depotlab.core.formulations import ACCELERATED
from depotlab.core.result import listed
from depotlab.design import design_batches, read_brief
from depotlab.experiment import Experiment
from depotlab.experiment.statuses import Status
from depotlab.model.protocols import CurveModel
from depotlab.projects.editing import Edited
from depotlab.projects.planning import with_planned
from depotlab.projects.project import Basis, Project, Round, figures_in, grades_in
from depotlab.projects.proposals import Proposal
from depotlab.projects.stored_tables import columns_of

ONE_MONTH = ({"day": 1, "max_pct": 15}, {"day": 14, "min_pct": 30, "max_pct": 60}, {"day": 28, "min_pct": 70})
USUAL_RANGES = {"drug_polymer_ratio": {"min": 0.2, "max": 0.6}, "particle_size_um": {"min": 30, "max": 100}}


def first_brief(project: Project) -> dict[str, Any]:
    """A month's target, within what the laboratory has used so far."""
    latest = project.latest_recipe() or {"drug": "risperidone"}
    recipes = project.leaving_out(project.basis_of("").leave_out).figures.table
    vary: dict[str, Any] = dict(USUAL_RANGES)
    for name in USUAL_RANGES:
        if name in recipes and recipes[name].nunique() > 1:
            used = recipes[name]
            vary[name] = {"min": float(f"{used.min():.3g}"), "max": float(f"{used.max():.3g}")}
    if grades_in(recipes):
        vary["polymer"] = grades_in(recipes)
    drug: dict[str, Any] = {name: latest[name] for name in ("drug", "smiles") if name in latest}
    return {**drug, "window": list(ONE_MONTH), "vary": vary}


def learned_from(project: Project, brief: Mapping[str, Any], basis: Basis) -> Experiment:
    """The batches that a design is given. The brief's reference is always among them."""
    reference = read_brief(brief).reference
    return project.leaving_out(set(basis.leave_out) - {project.batch_of((reference and reference.formulation) or "")})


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
    design = design_batches(saved_brief, batches, batches, model, seed=seed, reserved_names=used_names)
    return Proposal(
        design=design,
        made_on=date.today().isoformat(),
        brief_name=name,
        brief=saved_brief,
        model_name=model_name,
        seed=seed,
        version=depotlab.__version__,
        learned_from=batches,
    )


def with_round(project: Project, number: int, proposal: Proposal) -> Edited:
    """The project with a stored proposal's batches, as planned ones. They take the place of none."""
    if any(made.proposal == number for made in project.rounds):
        raise InputError("These batches are in the project already.")
    recipes = proposal.design.recipes.drop(columns="pass_probability")
    names = recipes["formulation"].tolist()
    in_use = [name for name in names if project.spellings.saved(name) in project.spellings.names]
    if in_use:
        raise InputError(f"Since this was proposed, other batches were named {listed(in_use)}. Propose again.")
    made = Round(number, {name: name for name in names})
    brief = read_brief(proposal.brief)
    added = with_planned(project, recipes, brief.vary, brief.roles)
    return replace(added, project=replace(added.project, rounds=(*project.rounds, made)))


def is_outdated(project: Project, basis: Basis, proposal: Proposal) -> bool:
    """Whether the measured batches have changed since, so that proposing again would know more."""

    def measured_content(experiment: Experiment) -> object:
        points = experiment.release
        points = points[points["test_type"] != ACCELERATED] if "test_type" in points else points
        recipes = figures_in(experiment)
        teaches = recipes["formulation"].isin(points["formulation"]) | (experiment.statuses != Status.PLANNED)
        failed = recipes[["formulation"]][experiment.statuses == Status.FAILED]
        content = []
        for table in (points, recipes[teaches], failed):
            today = {name: project.name_today(name) for name in table["formulation"].unique()}
            content.append(
                columns_of(table.assign(formulation=table["formulation"].map(today)).dropna(axis=1, how="all"))
            )
        return content

    now = learned_from(project, project.brief_today(proposal.brief), basis)
    return measured_content(now) != measured_content(proposal.learned_from)
