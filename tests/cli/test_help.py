import re

import pytest

from depotlab.cli.contents import MainCommands, SensorCommands


@pytest.mark.parametrize(("words", "group"), [([], MainCommands), (["sensor"], SensorCommands)])
def test_every_command_stands_under_its_work_on_one_line(cli, words, group):
    shown = re.sub(r"\x1b\[[\d;]*m", "", cli(*words, "--help").out)
    assert "Commands" not in shown
    expected = []
    for heading, lines in group.contents.items():
        expected.append(heading)
        expected += [f"{name} {line}" for name, line in lines.items()]
    rows = [" ".join(re.sub(r"[\u2500-\u257f]", " ", row).split()) for row in shown.splitlines()]
    assert [row for row in rows if row][-len(expected) :] == expected
