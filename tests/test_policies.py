"""Decisions and advisories, on reports with chosen scores."""

import json

import pytest

from fracas.errors import SettingsError
from fracas.settings import Settings
from fracas.titles.decisions import with_decisions
from fracas.titles.policies import load_policies
from reports import report_of
from servers import fracas, problem

POLICY = """
[kids]
level = "low"
allow = { seconds_per_hour = 30, longest_scene = 10, reasons = { gunfire = 0 } }
block = { seconds_per_hour = 100, reasons = { gunfire = 20 } }
"""


def policies_of(folder, text):
    (folder / "policies.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return load_policies(Settings(policies=folder / "policies.toml"))


def an_hour_with(*scenes):
    """Each is (seconds, score, reasons), with calm between."""
    calm = (3600 - sum(seconds for seconds, score, _ in scenes if score is not None)) / max(len(scenes), 1)
    report = report_of(
        [piece for seconds, score, _ in scenes for piece in ((seconds, score), (calm, 0))] or [(3600, 0)]
    )
    flagged = [window for window in report.windows if window.score]
    for window, (_, _, reasons) in zip(flagged, scenes, strict=False):
        window.reasons = reasons
    return report


@pytest.mark.parametrize(
    ("scenes", "decision", "because"),
    [
        ([(10, 0.3, [])] * 3, "allow", "30 s an hour flagged at low; the limit is 30"),
        ([(7.55, 0.3, [])] * 4, "review", "31 s an hour flagged at low; the limit is 30"),
        ([(11, 0.5, ["fight"])], "review", "A flagged scene lasts 11 s; the limit is 10"),
        ([(2, 0.5, ["fight", "gunfire"])], "review", "2 s an hour flagged as gunfire; the limit is 0"),
        ([(7, 0.9, ["gunfire"])] * 3, "block", "21 s an hour flagged as gunfire; the limit is 20"),
        ([(212, 0.9, []), (5, None, [])], "block", "212 s an hour flagged at low; the limit is 100"),
        ([(1, 0.9, [])], "review", "A scene at 00:00:00 looks unsuitable, and has no verdict"),
        ([(5, None, [])], "review", "Part of the video was not analysed"),
    ],
)
def test_each_limit(tmp_path, scenes, decision, because):
    decided = with_decisions(an_hour_with(*scenes), policies_of(tmp_path, POLICY)).decisions["kids"]
    assert (decided.decision, decided.because) == (decision, because)


@pytest.mark.parametrize(
    ("scenes", "text", "seconds"),
    [
        ([], "No violence detected", {}),
        ([(5, 0.3, ["fight"])], "Possible violence", {}),
        ([(5, None, [])], "Part of the video was not analysed", {}),
        (
            [(61, 0.9, ["gunfire", "fight"]), (240.5, 0.5, ["fight"])],
            "Frequent fighting; some gunfire",
            {"fight": 240.5, "gunfire": 61},
        ),
        ([(40, 0.9, []), (2, 0.9, ["crash"])], "Some violence; brief crashes", {"other": 40, "crash": 2}),
    ],
)
def test_the_advisory(scenes, text, seconds):
    advisory = with_decisions(an_hour_with(*scenes), load_policies(Settings())).advisory
    assert (advisory.text, advisory.seconds_by_reason) == (text, seconds)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "at least 1"),
        ("[kids", "Expected"),
        (POLICY.replace("longest_scene", "longest"), "kids.allow.longest"),
        (POLICY.replace("gunfire = 0", "guns = 0"), "kids.allow.reasons.guns"),
        (POLICY.replace("100", "10"), "must not be above"),
        (POLICY.replace("30", "nan"), "finite"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(SettingsError, match=cause):
        policies_of(tmp_path, text)


def test_scan_and_analyze_decide_as_titles_do(start, clip):
    server = start(policies="")
    title = server.title(server.analysed(clip))
    scanned = json.loads(fracas("scan", clip, "--decisions", "--format", "json", model="mm2013").stdout)
    waited = server.http.post("/v1/analyze?policy=under-7", content=clip.read_bytes()).json()
    for field in ("decisions", "advisory"):
        assert scanned[field] == waited[field] == title[field]
    assert "at low or above" in (table := fracas("scan", clip, "--policy", "under-7", model="mm2013").stdout)
    assert "under-7: allow with skips, review uncut" in table
    both = server.http.get(f"/v1/titles/{title['id']}/report?policy=under-7&min_level=high")
    assert problem(both) == (422, "invalid-request")
