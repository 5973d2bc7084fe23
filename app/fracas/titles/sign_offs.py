"""What a title's sign-offs mean for its latest video: which blocks stand, and what is allowed or settled."""

from functools import cache

from fracas.analysis.report import MinLevel
from fracas.analysis.ruling import Ruling
from fracas.timeline.spans import subtract
from fracas.titles.case import Approval, Block, Lapse
from fracas.titles.history import SignOff
from fracas.titles.verdicts import Verdicts, within
from fracas.titles.videos import JobRun, Videos


class SignOffs:
    def __init__(self, given: list[SignOff], undone: dict[int, Ruling | SignOff], videos: Videos, verdicts: Verdicts):
        """`given` is oldest first, and `undone` has what was withdrawn by the revision at which it was."""
        self.given, self._undone, self._videos, self._verdicts = given, undone, videos, verdicts
        self._withdrawn = {each.revision: each for each in undone.values() if isinstance(each, SignOff)}
        self.standing = [each for each in given if each.revision not in self._withdrawn]
        self._of_latest, self._unseen = cache(self._is_of_latest), cache(self._find_unseen)
        self._new_strong = cache(self._find_new_strong)
        violent = [each for each in verdicts.applied() if each.verdict == "violent"]
        self._last_marked = max((each.revision for each in violent), default=0)
        self._uncovered = [  # violence that a verdict hid from one revision until it was undone at another
            (each.revision, at)
            for at, each in undone.items()
            if isinstance(each, Ruling) and within(violent, each.span)
        ]

    def holds(self, sign_off: SignOff) -> bool:
        """Whether the latest video is what its reviewer saw."""
        if sign_off.analysed:
            return self._of_latest(sign_off.video_id)
        latest = self._videos.latest  # the reviewer vouched for what failed, not for whatever is fetched after it
        return (
            sign_off.job_id == latest.job_id
            and sign_off.revision > latest.queued
            and latest.status in ("failed", "cancelled")
        )

    def _is_retracted(self, sign_off: SignOff) -> bool:
        """A reviewer who withdraws a sign-off does not mean an earlier one of theirs to take its place."""
        return any(
            later.by == sign_off.by
            and later.revision > sign_off.revision
            and self._videos.same_picture(later.video_id, sign_off.video_id)
            for later in self._withdrawn.values()
        )

    def lapse(self, sign_off: SignOff) -> Lapse | None:
        """Why it allows nothing now. Its blocks do not lapse."""
        if not self.holds(sign_off):
            return "another video"
        if self._is_retracted(sign_off):
            return "a later one withdrawn"
        uncovered = any(given < sign_off.revision < undone for given, undone in self._uncovered)
        return "violence marked since" if uncovered or self._last_marked > sign_off.revision else None

    def shown(self) -> SignOff | None:
        """The newest that is in force, or else the newest that has lapsed: of the latest video if there is one."""
        telling = [
            each
            for each in self.standing
            if self.lapse(each) != "a later one withdrawn" or "block" in each.decisions.values()
        ]
        return max(telling, key=lambda each: (not self.lapse(each), self.holds(each), each.revision), default=None)

    def blocks(self) -> list[Block]:
        blocks: list[tuple[SignOff, Block]] = []
        for sign_off in self.standing:
            if freed := {name for name, choice in sign_off.decisions.items() if choice != "block"}:
                blocks = [
                    (origin, block.without(freed, sign_off.policies) if self._may_lift(sign_off, origin) else block)
                    for origin, block in blocks
                ]
            if new := self._block_of(sign_off):  # it makes an earlier one needless that says the same
                blocks = [
                    each for each in blocks if (each[0].video_id, each[1].policies) != (sign_off.video_id, new.policies)
                ]
                blocks.append((sign_off, new))
            blocks = [each for each in blocks if each[1].policies]
        return [block for _, block in blocks]

    def _block_of(self, sign_off: SignOff) -> Block | None:
        named = {name: sign_off.policies[name] for name, choice in sign_off.decisions.items() if choice == "block"}
        if not named:
            return None
        pair = sign_off.video_id, self._videos.latest.video_id
        same = self._videos.same_picture(*pair) or self._videos.same_submission(*pair)
        block = Block(by=sign_off.by, policies=named, known=list(sign_off.policies), of_latest_video=same)
        return block.without(set(), sign_off.policies)  # which names the stricter ones too

    def _may_lift(self, sign_off: SignOff, block: SignOff) -> bool:
        """On what was blocked, that ends the block. On another picture or soundtrack, it counts for that one only."""
        if self._is_retracted(sign_off):
            return False
        is_latest = self.holds(sign_off) and self._videos.alike(sign_off.video_id, self._videos.latest.video_id)
        return is_latest or self._videos.alike(sign_off.video_id, block.video_id)

    def approvals(self) -> tuple[dict[str, Approval], dict[str, Approval]]:
        """By policy: those that a reviewer has allowed, and those whose doubts a sign-off has settled."""
        allowed, settled = dict[str, SignOff](), dict[str, SignOff]()
        for sign_off in self.standing:
            for name in sign_off.decisions if self.holds(sign_off) else []:
                allowed = {other: by for other, by in allowed.items() if not _is_same(other, by, name, sign_off)}
            if not self.lapse(sign_off):
                allowed |= {name: sign_off for name, choice in sign_off.decisions.items() if choice == "allow"}
                settled |= dict.fromkeys(sign_off.policies if sign_off.analysed else [], sign_off)
        return self._approve(allowed), self._approve(settled)

    def _approve(self, signed: dict[str, SignOff]) -> dict[str, Approval]:
        return {
            name: Approval(
                by=each.by,
                strictness=each.policies[name],
                unseen=self._unseen(each.video_id),
                new_strong=self._new_strong(each.revision, each.job_id),
            )
            for name, each in signed.items()
        }

    def _is_of_latest(self, video_id: str) -> bool:
        videos, latest = self._videos, self._videos.latest
        if latest.status != "succeeded" or not videos.same_picture(video_id, latest.video_id):
            return False
        if latest.complete or video_id == latest.video_id:
            return True
        # Nobody can tell whether two files' gaps hide the same.
        seen = next(filter(None, (videos.shown(run) for run in self._analyses() if run.video_id == video_id)), None)
        gaps = videos.analysis_of(latest.job_id).shown.gaps
        return bool(seen and videos.same_source(video_id, latest.video_id) and not any(subtract(gaps, seen.gaps)))

    def _find_unseen(self, video_id: str) -> list[MinLevel]:
        """The levels at which another soundtrack has raised scenes that the signed video did not have."""
        videos, latest = self._videos, self._videos.latest

        def sounds_the_same(run: JobRun) -> bool:
            copy = videos.compared(video_id, run.video_id)
            return (copy.same_sound and not copy.differences) or videos.same_source(video_id, run.video_id)

        if sounds_the_same(latest):
            return []
        own = filter(sounds_the_same, reversed(self._analyses()))
        seen = next(filter(None, map(videos.shown, own)), None)
        return videos.analysis_of(latest.job_id).unseen_levels(seen, self._verdicts.applied())

    def _find_new_strong(self, revision: int, job_id: str | None) -> list[MinLevel]:
        """The levels with an unjudged strong scene that was not one when that job was signed off at that revision."""
        videos, latest = self._videos, self._videos.latest
        if latest.status != "succeeded" or not (analysis := videos.analysis_of(latest.job_id)).shown.strong["low"]:
            return []
        signed = next((run for run in self._analyses() if run.job_id == job_id), None)
        since_undone = [each for at, each in self._undone.items() if isinstance(each, Ruling) and at > revision]
        given = sorted((*self._verdicts.given, *since_undone), key=lambda each: each.revision)
        then = Verdicts([each for each in given if each.revision < revision], videos)
        seen, judged = (videos.shown(signed), then.standing(signed.video_id)) if signed else (None, [])
        return analysis.new_strong_levels(seen, [each.span for each in judged], self._verdicts.applied())

    def _analyses(self) -> list[JobRun]:
        return [run for run in self._videos.runs if run.status == "succeeded"]


def _is_same(old_name: str, old: SignOff, name: str, new: SignOff) -> bool:
    """Whether two sign-offs name one policy, which may have been renamed between them."""
    return old_name == name or (old_name not in new.policies and old.policies[old_name] == new.policies[name])
