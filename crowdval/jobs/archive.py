"""Write a replication archive: what a reader needs to get every number of a study again."""

import io
import zipfile
from dataclasses import astuple
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from crowdval.analysis.balance import settle_balance
from crowdval.analysis.options import describe_balance, parse_balance
from crowdval.analysis.raters import COMPLETE
from crowdval.analysis.report.folder import frame_bytes, write_folder
from crowdval.analysis.sources.archive import FACTS, PARTICIPANTS, RATINGS
from crowdval.errors import CrowdvalError
from crowdval.jobs.study_data import StudyData, read_study_data
from crowdval.study import Study, load_study
from crowdval.study.folder import ITEMS_FILE
from crowdval.study.items import COLUMNS
from crowdval.tables import table_bytes, write_atomically

_PRIVATE_SETTINGS = {"codes", "prolific", "public_url"}


def write_archive(study: str | Path, output: str | Path, *, simulated: bool = False) -> Path:
    """Write a study's archive as a ``.zip`` file or, if `output` has no ending, as a folder."""
    loaded, path = load_study(study), Path(output)
    if path.suffix.lower() not in {".zip", ""}:
        raise CrowdvalError(f"{path}: an archive is a zip file; end its name in .zip.")
    contents = _contents(loaded, simulated)
    if not path.suffix:
        write_folder(path, contents)
        return path
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    write_atomically(path, buffer.getvalue())
    return path


def _contents(study: Study, simulated: bool) -> dict[str, bytes]:
    settings, shipped = study.settings, files("crowdval.jobs") / "archive_files"
    balance = describe_balance(parse_balance(settings.analysis.balance))
    data = read_study_data(study, simulated, settings.analysis.margin, balance)
    codebook = Template((shipped / "codebook.md.jinja").read_text("utf-8"), trim_blocks=True)
    scales = [(question.name, question.points, question.bipolar) for question in settings.questions]
    return {
        "codebook.md": f"{codebook.render(facts=data.facts)}\n".encode(),
        RATINGS: frame_bytes(data.ratings),
        PARTICIPANTS: frame_bytes(data.participants),
        ITEMS_FILE: table_bytes(COLUMNS, map(astuple, study.items)),
        FACTS: data.facts.model_dump_json(indent=2).encode(),
        "settings.json": settings.model_dump_json(indent=2, exclude=_PRIVATE_SETTINGS).encode(),
        "scales.csv": table_bytes(["question", "points", "bipolar"], scales),
        "weights.csv": table_bytes(["rater_group", "weight"], _weights(data).items()),
        "analysis.R": (shipped / "analysis.R").read_bytes(),
    }


def _weights(data: StudyData) -> dict[str, float]:
    used = data.ratings[data.ratings["status"] == COMPLETE]
    groups = sorted(set(used["rater_group"]) - {""})
    balance = settle_balance(parse_balance(data.facts.balance), groups)
    if isinstance(balance, str):
        return {} if balance == "none" else dict.fromkeys(groups, 1.0)
    return dict(balance)
