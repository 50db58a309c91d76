"""What a page's form held, for the project as it is now."""

from typing import Any

from depotlab.projects.project import Project

BATCH_FIELDS = {"around", "batch", "batches", "formulation", "leave_out", "pooled", "reference", "start", "test"}
"""Wherever they stand in a state, these hold batches' names."""


def with_todays_names(state: Any, project: Project, field: str = "") -> Any:
    """A batch that was chosen or unticked stays so when it is renamed."""
    if isinstance(state, dict):
        return {name: with_todays_names(value, project, name) for name, value in state.items()}
    if isinstance(state, list):
        return [with_todays_names(item, project, field) for item in state]
    return project.name_today(state) if isinstance(state, str) and field in BATCH_FIELDS else state
