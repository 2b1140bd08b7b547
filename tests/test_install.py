import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKED = {
    "crowdval": "crowdval",
    "models": "crowdval/data/models",
    "survey_templates": "crowdval/data/survey_templates",
}


def run(folder, *arguments):
    command = [sys.executable, "-P", ROOT / "tests" / "without_extras.py", *arguments]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "site"), str(ROOT)])}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_demo_runs_from_a_wheel_without_the_train_extra(tmp_path):
    # With no format named, the wheel is built from the sdist, so both must be whole.
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "site")
    assert {path.name.partition("-")[0] for path in (tmp_path / "site").iterdir()} == {"crowdval"}
    for source, packed in PACKED.items():
        files = [path for path in (ROOT / source).rglob("*.*") if "__pycache__" not in path.parts]
        shipped = [tmp_path / "site" / packed / path.relative_to(ROOT / source) for path in files]
        assert shipped
        assert [path for path in shipped if not path.exists()] == []
    done = run(tmp_path, "demo", "--participants", "12")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "crowdval-demo" / "report" / "report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["train", "speeches.csv"], "train"),
        (["demo", "--train"], "train"),
        (["evaluate", "speeches.csv", "--encoder", "folder"], "encoders"),
    ],
)
def test_a_missing_extra_answers_with_the_command_that_installs_it(tmp_path, arguments, extra):
    done = run(tmp_path, *arguments)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert f'pip install "crowdval[{extra}]"' in done.stderr
