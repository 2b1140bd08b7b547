"""Write a replication archive: what a reader needs to get every number of a study again."""

import io
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace

from pydantic_core import to_json

from crowdval.assembly.archive_reading import FACTS, PARTICIPANTS, RATINGS
from crowdval.assembly.dataset import planned_options, read_study_data
from crowdval.assembly.documents import task_template
from crowdval.assembly.publishable import publish_corpus
from crowdval.errors import CrowdvalError, CrowdvalWarning
from crowdval.reporting.folder import frame_bytes
from crowdval.reporting.wording import listed
from crowdval.study import Study
from crowdval.study.folder import ITEMS_FILE, PREDICTIONS_FILE
from crowdval.study.items import COLUMNS
from crowdval.tables import table_bytes
from crowdval.tasks import task_of


def archive_contents(study: Study, simulated: bool, keep: Sequence[str] = ()) -> dict[str, bytes]:
    """Give every file of a study's archive, by its name. `keep` names a corpus's columns."""
    task, options = task_of(study), planned_options(study)
    dataset = read_study_data(study, simulated, options)
    # The address and the recruiter's settings, with their codes, stay private.
    settings = {**dict(study.settings), **dict(study.task_settings)}
    del settings["public_url"]
    codebook = task_template(type(task), "codebook.md.jinja").render(facts=dataset.study)
    items, of_sample = study.items, {}
    if record := dataset.study and dataset.study.sample:
        corpus = publish_corpus(study.folder, record, keep)
        of_sample[PREDICTIONS_FILE] = corpus.predictions
        items = tuple(replace(item, author=corpus.authors.get(item.author, "")) for item in items)
        if corpus.withheld:
            warnings.warn(
                "These columns of the corpus may identify people, so the archive withholds them: "
                f"{listed(corpus.withheld, 20)}. To publish one, name it with --keep-column.",
                CrowdvalWarning,
                stacklevel=3,
            )
    elif keep:
        raise CrowdvalError("--keep-column is for a study of a corpus sample; leave it out.")
    # The recruiter knows how long each person took, so times would tell who is who.
    return {
        "codebook.md": codebook.encode(),
        RATINGS: frame_bytes(dataset.ratings.drop(columns="seconds")),
        PARTICIPANTS: frame_bytes(dataset.participants.drop(columns="seconds")),
        ITEMS_FILE: table_bytes(COLUMNS, map(astuple, items)),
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
