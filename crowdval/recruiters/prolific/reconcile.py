"""Set the survey's participants beside Prolific's submissions, and decide who is left out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from crowdval.errors import CrowdvalError
from crowdval.recruiters.prolific.census import Census
from crowdval.recruiters.prolific.ledger import Ledger
from crowdval.recruiters.prolific.records import (
    DETAILS_WITHHELD,
    PAID,
    Submission,
    SubmissionStatus,
)
from crowdval.recruiters.prolific.settings import prolific_settings
from crowdval.store.corrections import Standing, record_standings
from crowdval.store.opening import URL_VARIABLE
from crowdval.store.records import Rater, describe_reason
from crowdval.store.schema import Stage
from crowdval.study import Study
from crowdval.vocabulary import Reason, Status

FEW_UNKNOWN, UNKNOWN_SHARE = 3, 0.1

_EXCLUSIONS = {
    SubmissionStatus.RETURNED: Reason.RETURNED,
    SubmissionStatus.REJECTED: Reason.REJECTED,
}
_RANK = {status: rank for rank, status in enumerate(SubmissionStatus)}


@dataclass(frozen=True)
class Case:
    """One person, as far as each side knows them, and what is to be said of them."""

    rater: Rater | None
    submission: Submission | None
    remark: str = ""

    @property
    def prolific_id(self) -> str:
        if self.submission:
            return self.submission.participant_id
        return (self.rater.visitor_id or "") if self.rater else ""


@dataclass(frozen=True)
class Reconciliation:
    """The outcome of a sync or an import.

    Attributes:
        statuses: The number of submissions read, by status.
        matched: The number of the survey's participants who have a submission.
        withdrawn: Those out of the results because they returned, revoked consent or were rejected.
        unknown: Visitors out of the results because Prolific does not know them.
        unchecked: Visitors of whom these records say nothing certain. They are left as they were.
        restored: Those whom an earlier run left out, and this one took back.
        code_but_no_data: Submitted on Prolific without having answered every page.
        data_but_no_code: Answered every page, but Prolific has not had the completion code.
        notes: What could not be checked, and why.
    """

    statuses: Mapping[str, int]
    matched: int
    withdrawn: tuple[Case, ...]
    unknown: tuple[Case, ...]
    unchecked: tuple[Case, ...]
    restored: tuple[Case, ...]
    code_but_no_data: tuple[Case, ...]
    data_but_no_code: tuple[Case, ...]
    notes: tuple[str, ...] = ()


def match(census: Census) -> dict[str, Submission]:
    """Give each rater, by pseudonym, the most favorable of their submissions, if they have any."""
    people = census.by_person()
    matches = {}
    for rater in census.raters:
        theirs = people.get(rater.visitor_id or "")
        if theirs and rater.participant not in census.elsewhere:
            best = min(theirs, key=lambda submission: _RANK[submission.status])
            if any(submission.consent_revoked for submission in theirs):
                best = best.model_copy(update={"consent_revoked": True})
            matches[rater.participant] = best
    return matches


def never_seen(census: Census) -> list[Rater]:
    """The visitors whom neither these records nor any earlier ones have shown to be Prolific's."""
    people = census.by_person()
    return [
        rater
        for rater in census.raters
        if rater.visitor_id not in people
        and rater.participant not in census.elsewhere
        and rater.recruiter_status is None
    ]


def refuse_many_unknown(census: Census, unknown: Iterable[Rater]) -> None:
    """Raise if so many are unknown that a study out of the token's sight is the likelier cause."""
    new = [rater for rater in unknown if rater.recruiter_exclusion != Reason.UNKNOWN_VISITOR]
    people = census.by_person()
    seen = {rater.visitor_study_id for rater in census.raters if rater.visitor_id in people}
    crowds = Counter(rater.visitor_study_id for rater in new if rater.visitor_study_id)
    unseen = [key for key, n in crowds.items() if n > 1 and key not in {*seen, *census.studies}]
    if unseen or len(new) > max(FEW_UNKNOWN, UNKNOWN_SHARE * len(census.raters)):
        clue = f"; {crowds[unseen[0]]} came from study {unseen[0]!r}" if unseen else ""
        raise CrowdvalError(
            f"Prolific does not know {len(new)} of the {len(census.raters)} visitors{clue}. "
            "Nothing was changed. Check that the token's account owns every study that recruited "
            "them; if they are not Prolific's participants, add --exclude-unknown."
        )


def reconcile(
    study: Study,
    ledger: Ledger,
    census: Census,
    matches: Mapping[str, Submission],
    unknown: Collection[Rater],
    notes: Iterable[str] = (),
) -> Reconciliation:
    """Store each matched rater's status, leave out the withdrawn and the `unknown`, and report."""
    strangers = {rater.participant for rater in unknown}
    updates = {}
    withdrawn, left_out, unchecked, restored = [], [], [], []
    for rater in census.raters:
        submission = matches.get(rater.participant)
        exclusion = (
            Reason.UNKNOWN_VISITOR if rater.participant in strangers else rater.recruiter_exclusion
        )
        if submission:
            exclusion = exclusion_of(rater, submission)
        status = submission.status.value if submission else rater.recruiter_status
        updates[rater.participant] = standing(status, exclusion, _newer_session(rater, submission))
        if exclusion == Reason.UNKNOWN_VISITOR:
            left_out.append(Case(rater, None))
        elif exclusion:
            withdrawn.append(Case(rater, submission, exclusion))
        elif rater.recruiter_exclusion:
            restored.append(
                Case(rater, submission, f"was {describe_reason(rater.recruiter_exclusion, study)}")
            )
        elif submission is None and rater.recruiter_status is None:
            other = rater.participant in census.elsewhere
            unchecked.append(Case(rater, None, "from another Prolific study" if other else ""))
    record_standings(study, updates)
    note_revocations(ledger, matches)
    ledger.last_sync = datetime.now(UTC).replace(microsecond=0)
    ledger.save(study.folder)
    return Reconciliation(
        statuses=Counter(submission.status.value for submission in census.submissions.values()),
        matched=len(matches),
        withdrawn=tuple(withdrawn),
        unknown=tuple(left_out),
        unchecked=tuple(unchecked),
        restored=tuple(restored),
        code_but_no_data=code_but_no_data(study, census),
        data_but_no_code=tuple(
            Case(rater, submission)
            for rater in census.raters
            if rater.answered_all
            and (submission := matches.get(rater.participant))
            and submission.status not in _EXCLUSIONS
            and not submission.has_code(prolific_settings(study).codes.completed)
        ),
        notes=tuple(notes),
    )


def standing(
    status: str | None, exclusion: Reason | None, session_id: str | None = None
) -> Standing:
    """Put one of Prolific's statuses in the terms that the database keeps."""
    return Standing(
        status,
        exclusion,
        is_paid=status == SubmissionStatus.APPROVED,
        has_left=status == SubmissionStatus.TIMED_OUT,
        session_id=session_id,
    )


def _newer_session(rater: Rater, submission: Submission | None) -> str | None:
    """The submission by which someone who stopped early has come back, as through a top-up."""
    if submission is None or submission.status != SubmissionStatus.ACTIVE:
        return None
    return submission.id if rater.status == Status.UNFINISHED else None


def code_but_no_data(study: Study, census: Census) -> tuple[Case, ...]:
    """Those who ask for pay, or have had it, and neither finished nor were turned away."""
    raters = {rater.visitor_id: rater for rater in census.raters}
    codes = prolific_settings(study).codes
    cases = []
    for submission in census.submissions.values():
        rater = raters.get(submission.participant_id)
        if submission.status not in {*PAID, SubmissionStatus.AWAITING_REVIEW}:
            continue
        if rater and (rater.answered_all or rater.stage == Stage.GROUP_FULL):
            continue
        if submission.has_code(codes.no_consent) or submission.has_code(codes.withdrawn):
            remark = "declined or withdrew, and was asked to return"
        elif not raters:
            remark = f"the survey has no data at all; check --study and {URL_VARIABLE}"
        elif rater is None:
            remark = "not in the survey's records"
        elif rater.stage == Stage.WITHDRAWN:
            remark = "withdrew"
        else:
            remark = f"stopped early (items answered: {rater.rated + rater.skipped})"
        cases.append(Case(rater, submission, remark))
    return tuple(cases)


def note_revocations(ledger: Ledger, matches: Mapping[str, Submission]) -> None:
    """Remember who revoked consent, since a file that lacks the mark may be older than it."""
    revoked = {name for name, row in matches.items() if row.consent_revoked}
    cleared = {name for name, row in matches.items() if row.consent_revoked is False}
    ledger.revoked = sorted((set(ledger.revoked) | revoked) - cleared)


def exclusion_of(rater: Rater, submission: Submission) -> Reason | None:
    """Give the reason to leave someone out that follows from their submission as it is now."""
    revoked = submission.consent_revoked
    if revoked is None:
        # The export was not read. Release 0.1.0 stored this reason for every return and
        # rejection too, and such a one must end when the status does.
        revoked = (
            rater.recruiter_exclusion == Reason.CONSENT_REVOKED
            and rater.recruiter_status not in DETAILS_WITHHELD
        )
    if revoked:
        return Reason.CONSENT_REVOKED
    if (
        submission.status == SubmissionStatus.UNKNOWN
        and rater.recruiter_exclusion != Reason.UNKNOWN_VISITOR
    ):
        # A status that is not understood changes nothing.
        return rater.recruiter_exclusion
    return _EXCLUSIONS.get(submission.status)
