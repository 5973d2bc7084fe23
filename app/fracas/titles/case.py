"""All that a title's decisions rest on, besides the policies. It is stored, so a change of policies reads no report."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from fracas.analysis.report import MinLevel
from fracas.model.levels import Severity
from fracas.titles.findings import Findings
from fracas.titles.policies import Strictness

CASE_VERSION = 3  # at start-up, a case of another is worked out again from its title's history
Lapse = Literal["another video", "violence marked since", "a later one withdrawn"]
Unanalysed = Literal["waiting", "failed", "cancelled"]


class Block(BaseModel):
    by: str | None
    policies: dict[str, Strictness]  # those that it covered when it was given or last narrowed
    known: list[str]  # all that there were then
    of_latest_video: bool

    @property
    def oldest(self) -> str:
        """The most lenient policy that it names."""
        return max(self.policies, key=self.policies.__getitem__)

    def covers(self, name: str, policies: dict[str, Strictness]) -> bool:
        """Each policy that it names, and any that is as strict as one of those was or is."""
        limits = [*self.policies.values(), *(policies[each] for each in self.policies if each in policies)]
        return name in self.policies or policies[name] <= max(limits)

    def may_cover(self, name: str, policies: dict[str, Strictness]) -> bool:
        """A new policy may be one that it names, renamed and loosened at once."""
        new = [strictness for each, strictness in policies.items() if each not in self.known]
        lost = self.oldest not in policies and self.policies[self.oldest] not in new
        return self.covers(name, policies) or (lost and name not in self.known)

    def without(self, freed: Collection[str], policies: dict[str, Strictness]) -> "Block":
        """Named in terms of these policies, less those that a reviewer has freed."""
        if freed and not any(self.may_cover(name, policies) for name in freed):
            return self
        left = [name for name in policies if name not in freed and self.may_cover(name, policies)]
        kept = {name: policies[name] for name in left if self.covers(name, policies)}
        if in_doubt := set(left) - set(kept):
            kept[self.oldest] = self.policies[self.oldest]
        return self.model_copy(update={"policies": kept, "known": [name for name in policies if name not in in_doubt]})


class Approval(BaseModel):
    by: str | None
    strictness: Strictness  # the policy's, by which it is known if it is renamed
    unseen: list[MinLevel]  # the levels at which the latest video has scenes that the signed one did not
    new_strong: list[MinLevel]  # those at which a strong scene has been found since


class Review(BaseModel):
    by: str | None
    at: datetime
    revision: int = Field(description="The sign-off's place in the history.")
    note: str | None
    decisions: dict[str, Literal["allow", "block"]] = Field(description="Those that reviewers chose.")


class Case(BaseModel):
    findings: Findings | None  # of the analysis in force
    video_id: str = ""  # of the latest video, when it was first read
    unanalysed: Unanalysed | None = None  # the latest video, if that analysis is not of it
    unapplied_verdicts: int = 0
    unapplied_violence: list[Severity | None] = []  # of those that are violent and not judged anew
    violence_blocks: bool = False  # as it did when the title was signed off
    blocks: list[Block] = []
    allowed: dict[str, Approval] = {}  # by policy
    settled: dict[str, Approval] = {}  # the policies whose doubts a sign-off has ended
    review: Review | None = None
    lapse: Lapse | None = None  # of that review
