import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def run(folder, *arguments):
    command = [sys.executable, "-P", ROOT / "tests" / "without_extras.py", *arguments]
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_demo_runs_from_a_wheel_without_the_train_extra(tmp_path):
    # With no format named, the wheel is built from the sdist, so both must be whole.
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "site")
    assert {path.name.partition("-")[0] for path in (tmp_path / "site").iterdir()} == {"crowdval"}
    done = run(tmp_path, "demo", "--participants", "12")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "crowdval-demo" / "report" / "report.html").exists()


@pytest.mark.parametrize("arguments", [["train", "speeches.csv"], ["demo", "--train"]])
def test_a_missing_extra_answers_with_the_command_that_installs_it(tmp_path, arguments):
    done = run(tmp_path, *arguments)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert 'pip install "crowdval[train]"' in done.stderr
