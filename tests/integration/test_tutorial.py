"""The tutorial's own commands, in a shell, against the output that it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from workshop import ROOT

pytestmark = pytest.mark.long

END_OF_STEP = "-- end of step --"


def steps_of(page):
    """Each shell block, with the lines of the text block that follows it, if one does."""
    found = re.findall(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [(commands, shown.splitlines()) for commands, shown in found]


def test_the_tutorial_prints_what_it_shows(tmp_path):
    (install, _), *steps = steps_of(ROOT / "docs/tutorial.md")
    assert "pip install" in install, "only the install is left out: the tests' environment stands in for it"

    script = "".join(f"{commands}echo '{END_OF_STEP}'\n" for commands, _ in steps)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    assert sum(bool(shown) for _, shown in steps) >= 5
    for (commands, shown), printed in zip(steps, done.stdout.split(END_OF_STEP)[:-1], strict=True):
        assert [line for line in printed.splitlines() if line in shown] == shown, f"{commands}\n{printed}"
