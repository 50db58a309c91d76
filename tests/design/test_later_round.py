from itertools import combinations

import numpy as np
import pytest

import depotlab


@pytest.mark.parametrize("seed", range(4))
def test_no_two_picks_are_as_good_as_one_recipe(examples, recipes, measured, seed):
    table = depotlab.design_batches(examples / "brief.toml", recipes, measured, seed=seed).to_frame()
    for first, second in combinations(table.itertuples(), 2):
        ratio_share = abs(np.log(first.drug_polymer_ratio / second.drug_polymer_ratio)) / np.log(0.6 / 0.2)
        size_share = abs(np.log(first.particle_size_um / second.particle_size_um)) / np.log(100 / 30)
        assert first.polymer != second.polymer or max(ratio_share, size_share) >= 0.1


def test_a_repeat_is_likely_to_pass_again_with_or_without_an_end_cap(examples, recipes, measured):
    stated = depotlab.design_batches(examples / "brief.toml", recipes.assign(end_cap="acid"), measured)
    assert stated.to_frame().pass_probability[stated.reasons.index("Repeats RIS-02, which passed")] > 0.6
    assert "no end cap" not in repr(stated)
    unstated = depotlab.design_batches(examples / "brief.toml", recipes, measured)
    repeat = unstated.to_frame().iloc[unstated.reasons.index("Repeats RIS-02, which passed")]
    assert repeat[["polymer", "end_cap"]].isna().all()
    assert repeat.pass_probability > 0.6
    assert "End cap" in unstated.summary().tables["Make these next"]


def test_a_space_around_a_batch_keeps_its_end_cap_unstated(examples, recipes, measured):
    axes = ["drug_polymer_ratio", "particle_size_um"]
    space = depotlab.design_space(examples / "brief.toml", recipes, measured, axes, around="RIS-02")
    assert space.chosen_chance > 0.6
    assert space.ranges.setting.tolist() == axes


def test_a_range_of_grades_is_given_by_name(examples, recipes, measured):
    space = depotlab.design_space(
        examples / "brief.toml", recipes, measured, ["polymer", "particle_size_um"], level=0.25
    )
    grades = space.ranges.iloc[0]
    assert grades.lower != grades.upper
    assert f"{grades.lower} or " in space.summary().lead
