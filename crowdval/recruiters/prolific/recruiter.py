"""Prolific as the survey sees it: its link, its completion codes and its terms."""

import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from crowdval.errors import CrowdvalError
from crowdval.recruiters.pay import Pay
from crowdval.recruiters.prolific.settings import (
    CONTENT_WARNING,
    LINK_QUERY,
    ProlificSettings,
    local_defaults,
    prolific_settings,
)
from crowdval.recruiters.recruiter import (
    US_ENGLISH,
    Farewell,
    Recruiter,
    RecruitingTerms,
    TurnedAway,
    clean_id,
)
from crowdval.store.enrollment import Decision, Visitor
from crowdval.store.keys import Keys
from crowdval.store.records import Rater
from crowdval.study import Study
from crowdval.study.folder import SETTINGS_FILE
from crowdval.study.language import Language, translatable
from crowdval.study.settings import PLAIN_CHARACTERS
from crowdval.vocabulary import Exit, Reason

COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc="

_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
# The Preview button of a draft on Prolific has been seen to send a session id of this shape. One
# that is all hexadecimal is more likely a real id that was cut short, and a preview is not stored.
_PREVIEW = re.compile(r"[0-9a-f]{24} (?=.*[g-z])[0-9a-z]{12}")
_UNUSABLE = translatable("This link cannot be used")


class Prolific(Recruiter):
    """Participants arrive with three ids in their link, and leave with a code."""

    settings_model = ProlificSettings
    id_name = translatable("Prolific ID")
    asks_to_return = True
    has_records = True
    how_to_check = "Run `crowdval prolific sync` or `crowdval prolific import`"

    def __init__(self, study: Study, keys: Keys | None = None) -> None:
        super().__init__(study, keys)
        self._settings = prolific_settings(study)
        self._links = None
        recruiting, address = self._settings.prolific, study.settings.public_url
        if recruiting.secure_links:
            from crowdval.recruiters.prolific.secure_links import SecureLinks

            if not address:
                raise CrowdvalError(
                    f"{SETTINGS_FILE}: prolific.secure_links needs public_url, or no link is "
                    "admitted."
                )
            self._links = SecureLinks(address, recruiting.keys_url, recruiting.workspace_id)

    @classmethod
    def default_settings(cls, language: Language = US_ENGLISH, political: bool = True) -> str:
        text = (files("crowdval.recruiters.prolific") / "study.toml.jinja").read_text("utf-8")
        template: Template = Template(text, trim_blocks=True, keep_trailing_newline=True)
        defaults, warning = local_defaults(language), CONTENT_WARNING
        if not political:
            defaults["screener"] = ""
            warning = translatable("The texts were written by other people, and some may offend.")
        return template.render(
            code=_new_code,
            language=language,
            defaults=defaults,
            content_warning=language.toml(warning),
        )

    def entry_links(self) -> dict[str, str]:
        return {self.title: LINK_QUERY}

    def link_for(self, visitor: Visitor) -> dict[str, str]:
        ids = visitor.id, visitor.study_id, visitor.session_id
        return {name: value for name, value in zip(_PARAMETERS, ids, strict=True) if value}

    def identify(self, parameters: Mapping[str, str]) -> Visitor:
        given = {name.upper(): value for name, value in parameters.items()}
        visitor = Visitor(*(clean_id(given.get(name, ""), _PARAMETERS) for name in _PARAMETERS))
        if visitor.id is None:
            raise TurnedAway(
                translatable("Your Prolific ID is missing from this link"),
                translatable(
                    "Please go back to Prolific and open the study from there. If you see this "
                    "page again, send the researcher a message through Prolific."
                ),
                400,
            )
        return visitor

    def is_preview(self, visitor: Visitor) -> bool:
        return _PREVIEW.fullmatch(f"{visitor.id} {visitor.session_id}") is not None

    def verify(
        self, parameters: Mapping[str, str], visitor: Visitor, earlier: Decision | None
    ) -> bool:
        if self._links is None:
            return False
        from crowdval.recruiters.prolific.secure_links import KeysUnavailable, LinkRefused

        try:
            token = parameters.get("prolific_token", "")
            signed = self._links.verify(token, allow_expired=earlier is not None)
        except LinkRefused as error:
            raise TurnedAway(_UNUSABLE, str(error), 403) from error
        except KeysUnavailable as error:
            # A paid arrival must get work, and `prolific sync` checks them later. Someone who
            # is already here is let back in only by the session id that they came with.
            if earlier is None or not earlier.token or earlier.session_id == visitor.session_id:
                return False
            message = translatable(
                "Prolific cannot be reached to check this link. Please try again in a minute."
            )
            raise TurnedAway(_UNUSABLE, message, 403) from error
        if (signed.prolific_id, signed.session_id) != (visitor.id, visitor.session_id):
            message = translatable(
                "This link was not recognized. Please open the study from Prolific."
            )
            raise TurnedAway(_UNUSABLE, message, 403)
        return True

    def farewell(self, way_out: Exit, visitor_id: str | None) -> Farewell:
        code = getattr(self._settings.codes, way_out)
        return Farewell(code, COMPLETION_URL + code)

    @property
    def pay(self) -> Pay:
        return self._settings.prolific

    def screen_out_cost(self, minutes: float) -> float:
        if not self.study.settings.rater_group.close_when_full:
            return 0.0
        recruiting = self._settings.prolific
        return recruiting.screen_out_reward(minutes) * (1 + recruiting.fee)

    def terms(self) -> RecruitingTerms:
        from crowdval.recruiters.prolific.terms import recruiting_terms

        return recruiting_terms(self.study)

    def last_sync(self) -> datetime | None:
        from crowdval.recruiters.prolific.ledger import last_sync

        return last_sync(self.study.folder)

    def cautions(self, raters: Sequence[Rater]) -> list[str]:
        from crowdval.recruiters.prolific.ledger import read_ledger

        # Release 0.1.0 kept this reason from a return or a rejection that was later undone.
        approved = {
            rater.participant
            for rater in raters
            if rater.recruiter_exclusion == Reason.CONSENT_REVOKED
            and rater.recruiter_status not in ("RETURNED", "REJECTED")
        }
        doubtful = approved and approved - set(read_ledger(self.study.folder).revoked)
        if not doubtful:
            return []
        return [
            "Raters left out for revoked consent, perhaps wrongly, since their submission is "
            f"neither returned nor rejected: {len(doubtful)}. {self.how_to_check}."
        ]

    def alerts(self, raters: Sequence[Rater]) -> list[str]:
        from crowdval.recruiters.prolific.ledger import read_ledger
        from crowdval.recruiters.prolific.screen_outs import screen_out_alerts

        return screen_out_alerts(read_ledger(self.study.folder), raters)

    def files_with_ids(self) -> list[Path]:
        """List the bonus lists that release 0.1.0 wrote, one for each Prolific study."""
        paths = sorted(self.study.folder.glob("bonuses-*.csv"))
        return [path for path in paths if re.fullmatch(r"bonuses-[0-9a-f]{24}", path.stem)]


def _new_code() -> str:
    return "".join(secrets.choice(PLAIN_CHARACTERS) for _ in range(8))
