"""A project's content as one stored revision."""

from dataclasses import asdict

from depotlab.correlation import Correlation
from depotlab.projects.project import Basis, Project, Round, in_saved_form
from depotlab.projects.stored_tables import experiment_in, json_of, packed, table_in, unpacked
from depotlab.projects.upgrading import upgraded


def content_of(project: Project) -> bytes:
    """All but its name and numbers, which the file holds beside it."""
    return packed(
        {
            **json_of(project.experiment),
            "briefs": project.briefs,
            "bases": {name: asdict(basis) for name, basis in project.bases.items()},
            "rounds": [asdict(made) for made in project.rounds],
            "former_names": project.former_names,
            "correlation": project.correlation and project.correlation.model_dump(mode="json"),
            "simulated": project.simulated,
        }
    )


def project_in(content: bytes) -> Project:
    """The reverse of `content_of`. Format version 1 has only recipes, release, briefs and `simulated`."""
    stored = unpacked(content)
    bases = {
        name: Basis(basis["model"], tuple(basis["leave_out"]), basis["proposal"])
        for name, basis in stored.get("bases", {}).items()
    }
    correlation = stored.get("correlation")
    project = Project(
        id=0,
        name="",
        briefs={name: in_saved_form(brief) for name, brief in stored["briefs"].items()},
        bases=bases,
        rounds=tuple(Round(**made) for made in stored.get("rounds", [])),
        former_names=dict(stored.get("former_names", {})),
        correlation=correlation and Correlation.model_validate(correlation),
        simulated=stored["simulated"],
        experiment=experiment_in(stored),
    )
    return project if "roles" in stored else upgraded(project, table_in(stored, "accelerated"))
