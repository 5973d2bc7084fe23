"""What reviewers do to a title. Each act is checked against the title's state, and added to its history."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from fracas.analysis.grades import UNKNOWN
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import ruled
from fracas.errors import ConflictError, ForbiddenError, InvalidRequestError, NotFoundError
from fracas.storage.tables import TitleRow
from fracas.timeline.spans import subtract
from fracas.titles.history import Choice, Event, SignOff, Withdrawal
from fracas.titles.history_store import add_event
from fracas.titles.policies import policy_named, strictness_of
from fracas.titles.policy_store import policies_in_force
from fracas.titles.state import TitleState
from fracas.titles.store import TitleStore, existing, load_state, locked_title
from fracas.titles.title import Title
from fracas.titles.verdicts import Verdicts, keeps, within

MAX_OVERRUN_SECONDS = 1.0  # players and Fracas differ a little on where a video ends


@dataclass(frozen=True)
class Seen:
    """What a reviewer knew when giving a verdict. It is refused rather than undo another that they did not know."""

    verdicts: list[Ruling] | None = None
    revision: int | None = None
    own_ids: Collection[str] = ()  # of their verdicts since that revision


class Reviews:
    """One reviewer's acts on one title."""

    def __init__(self, titles: TitleStore, title_id: str, by: str) -> None:
        self._titles, self._title_id, self._by = titles, title_id, by

    def give_verdict(self, ruling: Ruling, seen: Seen) -> Title:
        """On its job's video, or else on the one in force."""

        def check(state: TitleState, *_: object) -> Event | None:
            run = state.videos.analysis(ruling.job_id)
            analysis = state.videos.analysis_of(run.job_id)
            duration, unrated = analysis.duration, analysis.outline.unrated == UNKNOWN
            start, end = round(ruling.start, 3), round(min(ruling.end, duration), 3)
            if start >= end or ruling.end > duration + MAX_OVERRUN_SECONDS:
                raise InvalidRequestError(f"start and end must rise, in seconds, within the video's {duration:.3f} s.")
            given = replace(ruling, start=start, end=end, by=self._by, job_id=run.job_id, video_id=run.video_id)
            given.before_severity = unrated
            if earlier := given.id and _verdict_with_id(state, given.id):
                if (
                    replace(earlier, revision=0, at=0, job_id=given.job_id, before_severity=unrated) == given
                    and earlier.revision not in state.withdrawn
                ):
                    return None  # it is sent again
                raise ConflictError("That id belongs to another verdict, or to one that was undone. Use a new id.")
            _check_seen(state, given, seen)
            return given

        return self._act(check)

    def undo_verdict(self, verdict_id: str) -> Title:
        """What it covered stands again, under the names of those who gave it."""

        def check(state: TitleState, *_: object) -> Event | None:
            if not (ruling := _verdict_with_id(state, verdict_id)):
                raise NotFoundError("The title has no verdict with that id.")
            if ruling.by != self._by:
                raise ForbiddenError(f"That verdict is {ruling.by}'s. Give one of your own over it.")
            return self._withdrawal(state, ruling)

        return self._act(check)

    def sign_off(
        self, decisions: dict[str, Choice], note: str | None, job_id: str | None, revision: int | None, *, dry_run: bool
    ) -> Title:
        """Of the latest video."""

        def check(state: TitleState, session: Session, title: TitleRow) -> Event:
            policies, latest = policies_in_force(session)[1], state.videos.latest
            for name in decisions:
                policy_named(policies, name)
            _check_revision(title, revision)
            if job_id and not state.videos.same_source(state.videos.job(job_id).video_id, latest.video_id):
                raise ConflictError("The title has a later video than the one that you saw. Review that one.")
            is_retried = sum(run.job_id == job_id for run in state.videos.runs) > 1
            if is_retried and revision is None and set(decisions.values()) - {"block"}:
                raise ConflictError("That job has been retried, so say which of its videos you saw: give `revision`.")
            if latest.status == "waiting" and set(decisions.values()) != {"block"}:
                raise ConflictError("The latest video is still to be analysed. Until then it can only be blocked.")
            if latest.status != "succeeded" and not decisions:
                raise ConflictError(
                    "The latest video has no analysis. If you have seen it, choose the decisions yourself."
                )
            signed = SignOff(
                revision=title.revision + 1,
                by=self._by,
                job_id=latest.job_id,
                video_id=latest.video_id,
                decisions=decisions,
                note=note,
                analysed=latest.status == "succeeded",
                policies=strictness_of(policies),
            )
            _check_order(state, signed)
            return signed

        return self._act(check, keep=not dry_run)

    def withdraw_sign_off(self, which: int | None, revision: int | None) -> Title:
        """The one of that revision, or else the one that the title shows."""

        def check(state: TitleState, _: Session, title: TitleRow) -> Event | None:
            _check_revision(title, revision)
            if which is not None:
                if not isinstance(sign_off := state.reviewers_acts.get(which), SignOff):
                    raise NotFoundError("The title's history has no sign-off of that revision.")
                return self._withdrawal(state, sign_off)
            shown = state.sign_offs.shown() if revision is not None else self._meant_unseen(state)
            return self._withdrawal(state, shown) if shown else None

        return self._act(check)

    def _meant_unseen(self, state: TitleState) -> SignOff | None:
        """The call may be a repeat, or cross a colleague's, so it must not reach a sign-off that was not meant."""
        given = sorted(
            state.sign_offs.given, key=lambda each: (state.sign_offs.holds(each), each.revision), reverse=True
        )
        own_acts = [each for each in state.history if isinstance(each, SignOff | Withdrawal) and each.by == self._by]
        for sign_off in given:
            if any(isinstance(each, Withdrawal) and each.withdraws == sign_off.revision for each in own_acts):
                return None
            if sign_off.revision in state.withdrawn:
                continue
            if sign_off.by != self._by and sign_off is not given[0]:
                return None
            if sign_off.by != self._by and own_acts and "block" in sign_off.decisions.values():
                raise ConflictError(
                    f"The latest sign-off is a block by {sign_off.by}. To withdraw that, give `revision`."
                )
            return sign_off
        return None

    def _withdrawal(self, state: TitleState, act: Ruling | SignOff) -> Withdrawal | None:
        withdrawal = Withdrawal(by=self._by, job_id=act.job_id, withdraws=act.revision)
        return None if act.revision in state.withdrawn else withdrawal

    def _act(self, check: Callable[[TitleState, Session, TitleRow], Event | None], *, keep: bool = True) -> Title:
        def act(session: Session) -> Title:
            title = existing(locked_title(session, self._title_id))
            state = load_state(session, title)
            if event := check(state, session, title):
                state = state.after(add_event(session, title, event))
            return self._titles.refresh(session, title, state)

        return self._titles.database.write(act, keep=keep)


def _verdict_with_id(state: TitleState, verdict_id: str) -> Ruling | None:
    return next((each for each in state.history if isinstance(each, Ruling) and each.id == verdict_id), None)


def _check_revision(title: TitleRow, revision: int | None) -> None:
    if revision not in (None, title.revision):
        raise ConflictError("The title has changed since you looked at it. Look again.")


def _check_seen(state: TitleState, given: Ruling, seen: Seen) -> None:
    unknown: list[Ruling] = []
    if seen.verdicts is not None:
        there = within(state.verdicts.standing(given.video_id), given.span)
        for each in there:
            known = [other for other in seen.verdicts if other.severity in (None, each.severity)]
            unknown += [each] if any(subtract([each.span], ruled(known, each.verdict))) else []
    if seen.revision is not None:  # one that the reviewer's own have covered since counts too
        others = [
            each for each in state.verdicts.given if each.revision > seen.revision and each.id not in seen.own_ids
        ]
        unknown += within(Verdicts(others, state.videos).standing(given.video_id), given.span)
        for at, undone in state.undone.items():  # and so does one that a colleague's undoing has brought back
            if at > seen.revision and isinstance(undone, Ruling) and undone.id not in seen.own_ids:
                back = within(within(state.verdicts.standing(given.video_id), undone.span), given.span)
                unknown += [each for each in back if each.revision < undone.revision]
    for each in unknown:
        if each.verdict != given.verdict:
            word = "violent" if each.verdict == "violent" else "harmless"
            raise ConflictError(f"Part of this has been marked {word} meanwhile, by {each.by}.")
        if each.verdict == "violent" and each.severity != given.severity and not keeps(given, each):
            raise ConflictError(f"Part of this has been marked {each.severity or 'violent'} meanwhile, by {each.by}.")


def _check_order(state: TitleState, signed: SignOff) -> None:
    """No profile may be allowed what an older one is refused."""
    for block in state.after(signed).sign_offs.blocks():
        for name, choice in signed.decisions.items():
            if choice != "block" and block.covers(name, signed.policies):
                older = block.oldest
                if signed.decisions.get(older) == "block":
                    raise InvalidRequestError(f"{name} cannot be allowed while {older} is blocked.")
                raise ConflictError(f"{name} cannot be allowed while {block.by} blocks {older}. Choose for both.")
