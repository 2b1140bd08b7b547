"""Write a replication archive: what a reader needs to get every number of a study again."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import astuple

from pydantic_core import to_json

from crowdval.assembly.archive_reading import FACTS, PARTICIPANTS, RATINGS
from crowdval.assembly.dataset import planned_options, read_study_data
from crowdval.assembly.documents import task_template
from crowdval.assembly.predictions import archived_predictions
from crowdval.reporting.folder import frame_bytes
from crowdval.study import Study
from crowdval.study.folder import ITEMS_FILE, PREDICTIONS_FILE
from crowdval.study.items import COLUMNS
from crowdval.tables import table_bytes
from crowdval.tasks import task_of


def archive_contents(study: Study, simulated: bool) -> dict[str, bytes]:
    """Give every file of a study's archive, by its name."""
    task, options = task_of(study), planned_options(study)
    dataset = read_study_data(study, simulated, options)
    # The address and the recruiter's settings, with their codes, stay private.
    settings = {**dict(study.settings), **dict(study.task_settings)}
    del settings["public_url"]
    codebook = task_template(type(task), "codebook.md.jinja").render(facts=dataset.study)
    of_sample = {}
    if record := dataset.study and dataset.study.sample:
        of_sample[PREDICTIONS_FILE] = archived_predictions(study.folder, record)
    # The recruiter knows how long each person took, so times would tell who is who.
    return {
        "codebook.md": codebook.encode(),
        RATINGS: frame_bytes(dataset.ratings.drop(columns="seconds")),
        PARTICIPANTS: frame_bytes(dataset.participants.drop(columns="seconds")),
        ITEMS_FILE: table_bytes(COLUMNS, map(astuple, study.items)),
        FACTS: to_json(dataset.study, indent=2),
        "settings.json": to_json(settings, indent=2),
        **of_sample,
        **task.analyst().archive_files(dataset, options.balance),
    }


def zipped(contents: Mapping[str, bytes]) -> bytes:
    """Pack files into one zip file."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()
