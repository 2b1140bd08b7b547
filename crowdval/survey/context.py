"""What the routes of one application share."""

from flask import current_app

from crowdval.recruiters import recruiter_of
from crowdval.store.answering import Answering
from crowdval.store.enrollment import Enrollment
from crowdval.store.revising import Revising
from crowdval.survey.deployment import Deployment
from crowdval.survey.rendering import Renderer
from crowdval.tasks import task_of


class Survey:
    """One study as a worker serves it."""

    def __init__(self, deployment: Deployment) -> None:
        study, item_ids = deployment.study, deployment.item_ids
        self.deployment = deployment
        self.settings = study.settings
        self.task = task_of(study)
        self.recruiter = recruiter_of(study, deployment.keys)
        self.database = deployment.connect()
        self.enrollment = Enrollment(study, self.database, deployment.keys, item_ids)
        self.answering = Answering(study, self.database, item_ids)
        self.revising = Revising(study, self.database, deployment.keys, item_ids)
        self.renderer = Renderer(
            self.task, self.recruiter, deployment.simulated, deployment.overrides
        )


def current_survey() -> Survey:
    """Return the survey that the current request is for."""
    survey: Survey = current_app.extensions["survey"]
    return survey
