"""Severities as numbers, so that the worst is the highest."""

from fracas.analysis.report import MaxSeverity
from fracas.model.levels import Severity

# What is unknown suits no profile, but must not hide what is known to be strong.
NONE, MILD, MODERATE, UNKNOWN, STRONG = range(5)
GRADES: dict[MaxSeverity | Severity | None, int] = {
    "none": NONE,
    "mild": MILD,
    "moderate": MODERATE,
    None: UNKNOWN,
    "strong": STRONG,
}
_SEVERITIES: dict[int, Severity] = {MILD: "mild", MODERATE: "moderate", STRONG: "strong"}


def severity_of(grade: int) -> Severity | None:
    return _SEVERITIES.get(int(grade))
