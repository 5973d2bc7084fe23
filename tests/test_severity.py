"""The worst scene decides, with skips and uncut. The reports are made up; the policies are the shipped ones."""

import json

import pytest
from playwright.sync_api import expect

from browsers import enter_key
from fracas.exports.formats import View, render
from fracas.settings import Settings
from fracas.titles.decisions import with_decisions
from fracas.titles.policies import load_policies
from reports import report_of, rescore_as
from servers import Process, eventually, problem

LOW, MEDIUM, HIGH = 0.3, 0.5, 0.9
CALM = (1, 0, None)
# Scenes at 1, 3 and 5 s of the 8 s clip.
THREE_SCENES = [CALM, (1, LOW, "mild"), CALM, (1, HIGH, "moderate"), CALM, (1, MEDIUM, "strong"), CALM, CALM]


def both(decisions):
    """For under-7, 7-11 and 12-15: the initials of the decision with skips and of that uncut."""
    rows = (each if isinstance(each, dict) else dict(each) for each in decisions.values())
    return " ".join(each["decision"][0] + each["uncut"][0] for each in rows)


def decided(*scenes, calm_seconds=5400):
    pieces = [piece for scene in scenes for piece in ((calm_seconds / len(scenes), 0, None), scene)]
    return with_decisions(report_of(pieces), load_policies(Settings()))


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ((4, 0.1, None), "aa aa aa"),
        ((4, LOW, "strong"), "ar ar ar"),
        ((0.5, MEDIUM, "strong"), "rr rr rr"),
        ((4, MEDIUM, "moderate"), "ar ar aa"),
        ((4, HIGH, "moderate"), "rr rr aa"),
        ((4, HIGH, "mild"), "rr aa aa"),
        ((4, None), "rr rr rr"),
    ],
)
def test_one_scene_in_a_feature_film(scene, expected):
    assert both(decided(scene).decisions) == expected


def test_unknown_severity_suits_no_profile():
    report = with_decisions(report_of([(5400, 0), (4, HIGH)]), load_policies(Settings()))
    assert (both(report.decisions), report.advisory.severity) == ("rr rr rr", None)


@pytest.mark.parametrize(
    ("scene", "calm_seconds", "expected"),
    [
        ((10, HIGH, "mild"), 20, "rr aa aa"),
        ((16, MEDIUM, "mild"), 1, "ar aa aa"),
        ((3000, MEDIUM, "moderate"), 2400, "rr rr aa"),
        ((3000, HIGH, "moderate"), 2400, "bb bb aa"),
    ],
)
def test_only_much_clear_evidence_blocks(scene, calm_seconds, expected):
    assert both(decided(scene, calm_seconds=calm_seconds).decisions) == expected


@pytest.mark.parametrize(
    ("review", "scene", "expected"),
    [
        ('{strong = "Low"}', (4, LOW, "strong"), "rr"),
        ('{strong = "high"}', (4, MEDIUM, "strong"), "ar"),
        ('{unsuitable = "medium"}', (4, MEDIUM, "moderate"), "rr"),
        ('{strong = "never", unsuitable = "never"}', (4, HIGH, "strong"), "ar"),
    ],
)
def test_a_policy_moves_the_levels_that_need_a_person(tmp_path, review, scene, expected):
    limits = "allow.seconds_per_hour = 60\nblock.seconds_per_hour = 900"
    (path := tmp_path / "p.toml").write_text(
        f'[kids]\nlevel = "low"\nmax_severity = "Mild"\nreview = {review}\n{limits}'
    )
    report = with_decisions(report_of([(5400, 0, None), scene]), load_policies(Settings(policies=path)))
    assert both(report.decisions) == expected


@pytest.mark.parametrize(
    ("severity", "reasons", "style", "text", "codes"),
    [
        ("strong", ["fight", "injury"], "live", "Strong bloody violence; some gunfire", ["strong.injury"]),
        ("strong", [], "live", "Strong violence; some gunfire", ["strong.violence"]),
        ("moderate", ["fight"], "animated", "Moderate cartoon fighting; some gunfire", ["moderate.animated.fight"]),
    ],
)
def test_the_advisory_leads_with_the_worst(severity, reasons, style, text, codes):
    report = report_of([(30, HIGH, "mild"), (3600, 0, None), (2, MEDIUM, severity)])
    report.windows[0].reasons, report.windows[2].reasons, report.windows[2].style = ["gunfire"], reasons, style
    advisory = with_decisions(report, load_policies(Settings())).advisory
    assert (advisory.text, advisory.severity, advisory.codes) == (text, severity, [*codes, "some.gunfire"])


def test_skip_lists_carry_the_severity():
    report = report_of([each for piece in THREE_SCENES[1::2] for each in (piece, (9, 0, None))] + [(1, None), CALM])
    mcf, vtt = (render(report, View(format=name, min_level="low")).splitlines() for name in ("mcf", "vtt"))
    assert [line[9:] for line in mcf if line.startswith("violence=")] == ["low", "medium", "high", "high"]
    cues = [json.loads(line) for line in vtt if line.startswith("{")]
    assert [cue.get("severity") for cue in cues] == ["mild", "moderate", "strong", None]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    process = Process(tmp_path_factory.mktemp("severity"), policies="", api_keys="admin", reviewer_keys="first=a")
    yield process
    process.stop()


@pytest.fixture
def title(server, clip):
    return rescore_as(server, server.analysed(clip), THREE_SCENES)["id"]


def sign_off(server, title, **decisions):
    return server.http.put(f"/v1/titles/{title}/review", json={"decisions": decisions}).json()["decisions"]


def test_each_profile_skips_what_is_unsuitable_for_it(server, title):
    def skipped_at():
        skips = [server.skips(title, policy=name, padding=0) for name in ("under-7", "7-11", "12-15")]
        return [[time for time in (1.5, 3.5, 5.5, 7.5) if any(a < time < b for a, b in own)] for own in skips]

    assert skipped_at() == [[1.5, 3.5, 5.5], [3.5, 5.5], [5.5]]
    server.judge(title, 1, 2, "violent")
    server.judge(title, 5, 6, "violent")
    assert skipped_at() == [[1.5, 3.5, 5.5], [1.5, 3.5, 5.5], [5.5]]
    server.judge(title, 3, 6, "violent", severity="mild")
    server.judge(title, 7, 8, "violent", severity="strong")
    assert skipped_at() == [[1.5, 3.5, 5.5, 7.5], [1.5, 7.5], [7.5]]
    assert server.http.get(f"/v1/labels?title={title}").text.splitlines()[-1].endswith('"violent","strong"')


def test_a_confirmed_scene_waits_for_a_sign_off_and_blocks_the_uncut_title(server, title):
    assert both(server.judge(title, 5, 6, "nonviolent")["decisions"]) == "rr rr aa"
    assert both(server.judge(title, 3, 4, "violent")["decisions"]) == "rb rb aa"
    assert both(sign_off(server, title)) == "ab ab aa"
    for policy, is_listed in {"7-11": True, "12-15": False}.items():
        listed = server.http.get(f"/v1/titles?policy={policy}&uncut=block").json()["titles"]
        assert (title in [each["id"] for each in listed]) == is_listed


@pytest.mark.parametrize("choices", [{}, {"12-15": "allow"}])
def test_a_sign_off_does_not_settle_a_strong_scene_that_is_found_after_it(server, title, choices):
    assert both(sign_off(server, title, **choices)) == "ar ar ar"
    longer = [*THREE_SCENES[:6], (1, HIGH, "strong"), CALM]
    assert both(rescore_as(server, title, longer)["decisions"]) == "ar ar ar"
    worse = rescore_as(server, title, [CALM, (1, MEDIUM, "strong"), *THREE_SCENES[2:]])["decisions"]
    assert (both(worse), worse["12-15"]["because"]) == (
        "rr rr rr",
        "A scene at 00:00:01 looks strong, and has no verdict",
    )
    assert both(sign_off(server, title)) == "ar ar ar"


@pytest.mark.parametrize("by_undoing", [True, False])
def test_nor_one_whose_verdict_is_taken_back_after_it(server, title, by_undoing):
    server.judge(title, 5, 6, "violent", severity="mild", id="mine")
    assert sign_off(server, title)["12-15"]["uncut"] == "allow"
    server.http.delete(f"/v1/titles/{title}/verdicts/mine") if by_undoing else server.judge(title, 5, 6, None)
    assert server.title(title)["decisions"]["12-15"]["decision"] == "review"


def test_a_plain_verdict_keeps_a_strong_one_under_it(server, title):
    server.judge(title, 7, 7.5, "violent", severity="strong")
    server.judge(title, 6.5, 8, "violent")
    stored = server.http.get(f"/v1/titles/{title}/verdicts").json()["verdicts"]
    assert [(each["start"], each["severity"]) for each in stored] == [(6.5, None), (7, "strong"), (7.5, None)]


def test_a_verdict_from_before_severity_is_still_skipped_for_all_where_the_model_finds_nothing(server, clip):
    server.judge(title := server.analysed(clip), 7, 8, "violent")
    rescore_as(server, title, THREE_SCENES)
    assert server.skips(title, policy="12-15", padding=0)[-1][1] == 8


def test_violence_on_an_earlier_master_is_listed_until_that_time_is_judged_again(server, clip, calm):
    server.judge(title := server.analysed(clip, reference="recut"), 4.5, 5.5, "violent", severity="strong")
    rescore_as(server, server.analysed(calm, reference="recut"), [CALM] * 8)
    (scene,) = server.http.get(f"/v1/titles/{title}/scenes").json()["scenes"]
    assert (scene["kind"], len(scene["decides"]), both(sign_off(server, title))) == ("earlier", 3, "ar ar ar")
    assert both(server.judge(title, 4.5, 5.5, "nonviolent")["decisions"]) == "aa aa aa"


def test_a_severity_needs_violence_and_does_not_undo_one_unseen(server, title):
    def post(**body):
        return server.http.post(f"/v1/titles/{title}/verdicts", json={"start": 1, "end": 2} | body)

    assert problem(post(verdict="nonviolent", severity="mild")) == (422, "invalid-request")
    revision = server.judge(title, 1, 2, "violent")["revision"]
    server.judge(title, 1, 2, "violent", severity="strong")
    assert "marked strong meanwhile" in post(verdict="violent", severity="mild", revision=revision).json()["detail"]


def test_the_desk_begins_with_what_decides_and_says_when_none_is_left(server, page, title):
    page.goto(f"{server.url}/#/titles/{title}?level=low")
    enter_key(page, "a")
    expect(page.locator("#scenes button > .badge")).to_have_text(["strong", "moderate", "mild"])
    expect(page.locator("#deciding")).to_have_text("2 scenes can change a decision.")
    page.keyboard.press("3")
    expect(page.locator("#deciding")).to_have_text("1 scene can change a decision.")
    for key in "vj1":
        page.keyboard.press(key)
    expect(page.locator("#deciding")).to_have_text("No scene is left that holds a decision back.")
    expect(page.locator("#scenes .judged .badge")).to_have_text(["✓ strong", "✓ mild"])
    for key in "j2jh":  # the last J finds no scene, so H is not meant for this one
        page.keyboard.press(key)
    expect(page.locator("#problem")).to_contain_text("still the last scene")
    page.keyboard.press("z")
    expect(page.locator("#scenes button").last).to_contain_text("0:01.0")
    eventually(lambda: page.wait_for_timeout(50) or len(server.verdicts(title)) == 2)
    expect(page.locator("#saved")).to_have_text("Saved")
    stored = server.http.get(f"/v1/titles/{title}/verdicts").json()["verdicts"]
    assert [(each["start"], each["severity"]) for each in stored] == [(3, "mild"), (5, "strong")]
    page.get_by_role("button", name="Sign off and go on").click()
    eventually(lambda: both(server.title(title)["decisions"]) == "ab ab ab")
