import os
import shutil
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"
CADDYFILE = ("--config", DEPLOY / "Caddyfile")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def environment(home, **variables):
    """Nothing of the user's, so that a program keeps its state in `home`."""
    return {"PATH": os.environ["PATH"], "HOME": str(home)} | {
        f"BACKCHAT_{name.upper()}": str(value) for name, value in variables.items()
    }
