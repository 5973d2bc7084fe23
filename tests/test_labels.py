import math
import shutil

import pytest

from fracas.errors import TrainingError
from fracas.settings import Settings
from fracas.training.labels import read_label_sets

CLEAN = [("my film.mp4", (0.5, 2), True), ("my film.mp4", (3, 7.25), False)]


@pytest.fixture
def read(tmp_path, clip):
    shutil.copy(clip, tmp_path / "my film.mp4")

    def read_text(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        (labels,) = read_label_sets([tmp_path / name], Settings())
        return [(row.path.name, row.span, row.violent) for row in labels.rows]

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "file,start,end,label\nmy film.mp4,0.5,2,violent\nmy film.mp4,3,7.25,nonviolent\n",
        "\ufeffFile;Start;End;Label\r\nmy film.mp4;0,5;2;Violent\r\nmy film.mp4;3;7,25;NON-VIOLENT\r\n",
        "My labels,,,\n\n,,,\nlabel, file, end, start\nyes, my film.mp4, 2, .5\n,,,\nNo, my film.mp4, 7.250, 3\n",
        "sep=\t\nfile\tstart\tend\tlabel\tnote\nmy film.mp4\t0:00:00.5\t0:02\t1\ta, b\n"
        "my film.mp4\t00:00:03\t0:00:07,25\t0\t",
        'file,start,end,label\r".\\my film.mp4","0,5",2,TRUE\r"my film.mp4",3,"7,25",harmless',
        "file,start,end,label,note\nmy film.mp4,0.5,2,1,café\nmy film.mp4,3,7.25,0,\n".encode("cp1252"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("my film.mp4,1,2,maybe", "'maybe' is not violent"),
        ("my film.mp4,5,4,violent", "not after the start"),
        ("my film.mp4,5,,violent", "both start and end"),
        ("my film.mp4,-1,4,violent", "not a time"),
        ("my film.mp4,nan,4,violent", "not a time"),
        ('my film.mp4,4,"1,234",violent', "thousands"),
        ("my film.mp4,4,5,5,5,violent", "more cells"),
        ("my film.mp4,60,70,violent", "ends at 8.0 s"),
        ("my film.mp4,2,1:30:00,violent", "ends at 8.0 s"),
        ("my film.mp4,0.6,4,nonviolent", "opposite label"),
        ("other.mp4,1,2,violent", "no such file"),
        ("labels.csv,1,2,violent", "not a video"),
    ],
)
def test_errors_name_file_line_and_cause(read, row, cause):
    with pytest.raises(TrainingError, match=rf"labels\.csv, line 4: .*{cause}"):
        read(f"file,start,end,label\nmy film.mp4,0.5,1,violent\n\n{row}\n")


def test_what_could_be_misread_is_refused(read):
    with pytest.raises(TrainingError, match="quote on line 2"):
        read('file,start,end,label,note\nmy film.mp4,1,2,1,"big fight\nmy film.mp4,3,4,0,\n')
    with pytest.raises(TrainingError, match="thousands"):
        read("file;start;end;label\nmy film.mp4;1.200;1.260;1\n")
    with pytest.raises(TrainingError, match="violent stretches only"):
        read("25 50 nonviolent\n", "my film.txt")


def test_accents_match_however_they_are_encoded(read, tmp_path, clip):
    shutil.copy(clip, tmp_path / "cafe\u0301.mp4")
    assert [row[1:] for row in read("file,start,end,label\ncaf\u00e9.mp4,,,1\n")] == [(None, True)]


def test_all_bad_rows_are_reported_at_once(read):
    with pytest.raises(TrainingError, match=r"(?s)line 2.*line 3"):
        read("file,start,end,label\nmy film.mp4,x,2,1\nabsent.mp4,1,2,1\n")


@pytest.mark.parametrize("text", ["", "name,class\na,1\n", "file,start,end,label\n", "file,label".encode("utf-16")])
def test_a_table_without_labels_is_refused(read, text):
    with pytest.raises(TrainingError, match=r"no header|no labels"):
        read(text)


def test_annotation_files_leave_the_rest_non_violent(read, tmp_path, clip):
    spans = [((1, 2), True), ((4, 5), True), ((0, 1), False), ((2, 4), False), ((5, math.inf), False)]
    assert read("25 50\r\n\r\n100\t125 gunshots\r\n", "My Film_violence.txt") == [
        ("my film.mp4", *row) for row in spans
    ]

    (tmp_path / "videos").mkdir()
    name = "Film.2001__#00-01-45_label_B2-0-0"
    shutil.copy(clip, tmp_path / "videos" / f"{name}.mp4")
    assert read(f"{name} 25 50 100 125\n", "annotations.txt") == [(f"{name}.mp4", *row) for row in spans]
    with pytest.raises(TrainingError, match=r"(?s)line 1: expected.*line 2: no videos named absent"):
        read(f"{name} 25\nabsent 1 2\n", "annotations.txt")


def test_a_folder_of_two_classes(tmp_path, tiny):
    for folder in ("Violent", "non-violent"):
        (tmp_path / folder).mkdir()
        shutil.copy(tiny, tmp_path / folder / "a.MP4")
        (tmp_path / folder / "notes.txt").touch()
    (labels,) = read_label_sets([tmp_path], Settings())
    assert {(row.path.parent.name, row.span, row.violent) for row in labels.rows} == {
        ("Violent", None, True),
        ("non-violent", None, False),
    }


@pytest.mark.parametrize("column", ["Severity", "intensity"])
def test_severity_is_a_word_or_a_number(read, tmp_path, column):
    cells = ["violent;Strong", "violent;2,0", "violent; 1", "violent;", "nonviolent;0", "nonviolent;none"]
    rows = [f"my film.mp4;{start};{start + 1};{cell}" for start, cell in enumerate(cells)]
    read("\n".join([header := f"file;start;end;label;{column}", *rows]))
    (labels,) = read_label_sets([tmp_path / "labels.csv"], Settings())
    assert [row.severity for row in labels.rows] == ["strong", "moderate", "mild", None, None, None]
    for cell, cause in {"violent;7": "'7' is not mild", "nonviolent;mild": "non-violent, but has a severity"}.items():
        with pytest.raises(TrainingError, match=f"line 2: .*{cause}"):
            read(f"{header}\nmy film.mp4;0;1;{cell}")
    with pytest.raises(TrainingError, match="another severity"):
        read(f"{header}\nmy film.mp4;0;2;violent;mild\nmy film.mp4;1;3;violent;strong")
