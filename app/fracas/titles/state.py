"""A title's state: a pure function of its history, its reports and the comparisons of its videos."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property

from fracas.analysis.ruling import Ruling
from fracas.titles.case import Approval, Block, Case, Review
from fracas.titles.findings import Analysis
from fracas.titles.history import Event, SignOff, Withdrawal
from fracas.titles.sign_offs import SignOffs
from fracas.titles.verdicts import Verdicts
from fracas.titles.videos import Comparisons, Videos


class TitleState:
    """`analysis_of` gives a succeeded job's report, by the job's id."""

    def __init__(self, history: list[Event], analysis_of: Callable[[str], Analysis], comparisons: Comparisons) -> None:
        self.history = history
        self.videos = Videos(history, analysis_of, comparisons)
        self.reviewers_acts = {each.revision: each for each in history if isinstance(each, (Ruling, SignOff))}
        self.undone = {
            each.revision: self.reviewers_acts[each.withdraws] for each in history if isinstance(each, Withdrawal)
        }
        self.withdrawn = {each.revision for each in self.undone.values()}
        rulings = [each for each in history if isinstance(each, Ruling) and each.revision not in self.withdrawn]
        self.verdicts = Verdicts(rulings, self.videos)

    def after(self, *events: Event) -> "TitleState":
        return TitleState([*self.history, *events], self.videos.analysis_of, self.videos.comparisons)

    @cached_property
    def sign_offs(self) -> SignOffs:
        given = [each for each in self.history if isinstance(each, SignOff)]
        return SignOffs(given, self.undone, self.videos, self.verdicts)

    @property
    def reviewed_videos(self) -> set[str]:
        return {each.video_id for each in self.reviewers_acts.values()}

    def case(self) -> Case:
        videos, unapplied, blocks = self.videos, self.verdicts.unapplied, self.sign_offs.blocks()
        (allowed, settled), shown = self.sign_offs.approvals(), self.sign_offs.shown()
        return Case(
            findings=videos.analysis_of(videos.in_force.job_id).findings(self.verdicts.applied())
            if videos.in_force
            else None,
            video_id=videos.first_reading(videos.latest.video_id),
            unanalysed=None if videos.latest.status == "succeeded" else videos.latest.status,
            unapplied_verdicts=len({each.revision for each in unapplied}),
            unapplied_violence=list(dict.fromkeys(each.severity for each in self.verdicts.unsettled_violence())),
            violence_blocks=bool(shown and shown.violence_blocks),
            blocks=blocks,
            allowed=allowed,
            settled=settled,
            review=self._review(shown, blocks, allowed) if shown else None,
            lapse=self.sign_offs.lapse(shown) if shown else None,
        )

    def _review(self, shown: SignOff, blocks: list[Block], allowed: dict[str, Approval]) -> Review:
        """With the choices of earlier sign-offs that still stand."""
        holds = self.sign_offs.holds(shown)
        own = {name: choice for name, choice in shown.decisions.items() if choice}
        blocked = {name: "block" for block in blocks if block.of_latest_video and holds for name in block.policies}
        overruled = {name for block in blocks if holds for name in block.policies}
        chosen = own | dict.fromkeys(allowed, "allow")
        decisions = {name: choice for name, choice in chosen.items() if name not in overruled} | blocked
        at = datetime.fromtimestamp(shown.at, UTC)
        return Review.model_validate(
            {"at": at, "decisions": decisions} | {name: getattr(shown, name) for name in ("by", "revision", "note")}
        )
