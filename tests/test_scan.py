import json
import os
import shutil
import signal
import subprocess
from hashlib import sha256

import psutil
import pytest

import media
from fracas.exports.formats import FORMATS, View
from fracas.exports.sidecars import Sidecars
from fracas.model.folder import load_model
from fracas.settings import Settings
from servers import FRACAS, environment, eventually
from servers import fracas as run


@pytest.fixture
def library(tmp_path, clip):
    (tmp_path / "Series [2020]").mkdir()
    for name in ("A.mp4", "Series [2020]/B.MP4"):
        shutil.copy(clip, tmp_path / name)
    for name in ("poster.jpg", "A.srt", "._A.mp4"):
        (tmp_path / name).write_text("not a video")
    return tmp_path


def scan(*arguments):
    return run("scan", *arguments, model="mm2013")


def test_the_table_shows_the_top_shots_and_any_gap(tmp_path, clip):
    result = scan(media.damaged(clip, tmp_path / "[red]cut.mp4", 0.85), "--top", 1)
    assert all(text in result.stdout for text in ("[red]cut.mp4", "NOT ANALYSED", "00:04.0"))
    assert "00:02.0" not in result.stdout
    assert "incomplete" in result.stderr


def test_a_bad_file_prints_nothing_and_stops_nothing(library):
    (library / "Bad.mkv").write_text("not a video")
    result = scan(library, library / "absent.mp4", "--format", "json")
    assert result.returncode == 1
    paths = [json.loads(line)["video"]["path"] for line in result.stdout.splitlines()]
    assert paths == [str(library / "A.mp4"), str(library / "Series [2020]/B.MP4")]
    assert all(name in result.stderr for name in ("Bad.mkv", "absent.mp4"))


def test_a_crash_stops_only_its_own_file(film, tiny):
    command = [*FRACAS, "scan", film, tiny, "--format", "json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment(model="mm2013")
    ) as process:

        def readers():
            children = psutil.Process(process.pid).children()
            return [child for child in children if str(film) in [file.path for file in child.open_files()]]

        eventually(readers)[0].send_signal(signal.SIGSEGV)
        output, errors = process.communicate()
    assert (process.returncode, json.loads(output)["video"]["name"]) == (1, "tiny.mp4")
    assert b"crashed" in errors


def test_a_name_that_is_not_utf8(tmp_path, tiny):
    shutil.copy(tiny, tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    assert json.loads(scan(tmp_path, "--format", "json").stdout)["video"]["name"] == "caf\ufffd.mp4"
    assert scan(tmp_path, "--format", "edl", "--sidecar").returncode == 0


def test_several_films_share_one_csv_header_but_not_one_skip_list(library):
    assert [line[:4] for line in scan(library, "--format", "csv").stdout.splitlines()].count("file") == 1
    assert scan(library, "--format", "edl").returncode == 2


def test_sidecars_resume_and_follow_the_options(library):
    first, second = library / "A.edl", library / "Series [2020]/B.edl"
    assert scan(library, "--format", "edl", "--sidecar").returncode == 0
    assert first.read_text() == second.read_text() == scan(library / "A.mp4", "--format", "edl").stdout != ""
    written, before = first.stat().st_mtime_ns, first.read_text()
    second.unlink()
    assert scan(library, "--format", "edl", "--sidecar").returncode == 0
    assert (first.stat().st_mtime_ns, second.exists()) == (written, True)
    scan(library, "--format", "mpv", "--sidecar")
    assert (first.read_text(), (library / "A.mpv.edl").exists()) == (before, True)
    scan(library, "--format", "edl", "--sidecar", "--padding", 0)
    assert first.read_text() != before


def test_sidecars_of_others_are_never_overwritten(library, clip):
    mine, edited = library / "A.edl", library / "Series [2020]/B.edl"
    mine.write_text("1 2 0\n")
    assert "not written by Fracas" in scan(library, "--format", "edl", "--sidecar").stderr
    edited.write_text("3 4 0\n")
    for name in ("C.mkv", "C.mp4"):
        shutil.copy(clip, library / name)
    result = scan(library, "--format", "edl", "--sidecar", "--min-level", "low")
    assert (result.returncode, mine.read_text(), edited.read_text()) == (1, "1 2 0\n", "3 4 0\n")
    assert all(cause in result.stderr for cause in ("has been edited", "belongs to C.mkv"))


def test_a_folder_scan_says_what_it_left_out(library, tiny):
    for name in ("C.mk3d", "D.TRP", "#recycle/E.mp4", "Series [2020]/#snapshot/F.mp4"):
        (library / name).parent.mkdir(exist_ok=True)
        shutil.copy(tiny, library / name)
    result = scan(library, "--format", "json")
    names = [json.loads(line)["video"]["name"] for line in result.stdout.splitlines()]
    assert names == ["A.mp4", "C.mk3d", "D.TRP", "B.MP4"]
    assert all(text in result.stderr for text in ("Left out 3 files", "1 .jpg", "2 folders", "#recycle"))


@pytest.mark.parametrize("format", ["edl", "mpv"])
def test_a_film_renamed_with_its_sidecar_keeps_it(library, tiny, format):
    suffix = FORMATS[format].suffix
    scan(library, "--format", format, "--sidecar")
    for old, new in (("A.mp4", "Z.mp4"), ("Series [2020]/B.MP4", "Y.mp4")):
        (library / old).rename(library / new)
        (library / old).with_suffix(suffix).rename((library / new).with_suffix(suffix))
    shutil.copy(tiny, library / "A.mp4")
    result = scan(library, "--format", format, "--sidecar")
    assert (result.returncode, result.stderr.count("up to date")) == (0, 2 if format == "edl" else 0)
    assert (library / f"Z{suffix}").read_text() == scan(library / "Z.mp4", "--format", format).stdout
    assert scan(library / "Y.mp4", "--format", format, "--sidecar", "--padding", 0).returncode == 0


def test_a_film_replaced_by_an_unreadable_one_loses_its_lists_unless_they_were_edited(library):
    for format in ("edl", "vtt", "mcf"):
        scan(library / "A.mp4", "--format", format, "--sidecar")
    (library / "A.mcf").write_text("edited")
    (library / "A.mp4").write_text("not a video")
    result = scan(library / "A.mp4", "--format", "edl", "--sidecar")
    assert (result.returncode, result.stderr.count("removed")) == (1, 2)
    assert sorted(path.name for path in library.glob("A.*")) == ["A.mcf", "A.mp4", "A.srt"]


@pytest.mark.parametrize(
    "version", ["fracas.exports.sidecars.READER_VERSION", "fracas.signals.encoder.weights.GRAPH_VERSION"]
)
def test_a_new_reader_or_encoder_makes_a_sidecar_out_of_date(library, monkeypatch, version):
    def sidecars():
        return Sidecars(load_model("default", Settings()), View(format="edl"), [])

    beside = sidecars().beside(library / "A.mp4")
    sidecars().write(beside, b"1 2 0\n")
    assert sidecars().is_current(beside)
    monkeypatch.setattr(version, 99)
    assert not sidecars().is_current(beside)


def test_a_sidecar_of_the_first_release_is_still_its_own(library):
    stat = (library / "A.mp4").stat()
    options = '{"format":"edl","min_level":"medium","top":null,"padding":0.5}'
    made_from = f"{stat.st_size} {stat.st_mtime_ns} {load_model('mm2013', Settings()).version} {options}"
    record = {"format_version": 1, "video": "A.mp4", "made_from": made_from, "digests": [sha256(b"old").hexdigest()]}
    (library / ".fracas").mkdir()
    (library / ".fracas/A.edl.json").write_text(json.dumps(record))
    (library / "A.edl").write_text("old")
    assert "A.edl: written" in scan(library / "A.mp4", "--format", "edl", "--sidecar").stderr


def test_twins_whose_names_are_not_utf8_do_not_share_a_sidecar(tmp_path, tiny):
    for suffix in (b".mkv", b".mp4"):
        shutil.copy(tiny, tmp_path / os.fsdecode(b"caf\xe9" + suffix))
    assert "belongs to" in scan(tmp_path, "--format", "edl", "--sidecar").stderr


def test_a_film_that_was_renamed_and_changed_keeps_its_sidecars(library, tiny):
    for format in ("edl", "mcf"):
        scan(library / "A.mp4", "--format", format, "--sidecar")
    for suffix in (".mp4", ".edl", ".mcf"):
        (library / f"A{suffix}").rename(library / f"Z{suffix}")
    shutil.copy(tiny, library / "Z.mp4")
    result = scan(library / "Z.mp4", "--format", "edl", "--sidecar")
    assert all(text in result.stderr for text in ("Z.edl: written", "Z.mcf: out of date"))


def test_a_copy_of_a_sidecar_is_not_taken_over(library):
    scan(library / "A.mp4", "--format", "edl", "--sidecar")
    shutil.copy(library / "A.edl", library / "Series [2020]/B.edl")
    assert "not written by Fracas" in scan(library, "--format", "edl", "--sidecar").stderr
