"""Each descriptor on inputs whose answer is known."""

import librosa
import numpy as np
import pytest
from sklearn.decomposition import sparse_encode

import media
from fracas.cues.audio_statistics import AudioStatistics
from fracas.cues.audio_words import AudioWords
from fracas.cues.colour import Colour
from fracas.cues.dynamics import Dynamics
from fracas.cues.flash import Flash
from fracas.cues.hog_hof import sub_volumes
from fracas.cues.sparse_coding import encode, pooled_code
from fracas.cues.violent_flows import ViolentFlows
from fracas.media.audio.mixer import SoundChunk
from fracas.settings import Settings
from fracas.signals.colours import colourfulness
from fracas.signals.key_frame_motion import KeyFrameMotion
from fracas.signals.measuring import measure
from fracas.signals.orientations import Orientations
from fracas.signals.spectrum import Spectrum, mfcc


def rows_of(signal, tmp_path, frames):
    return measure(media.write(tmp_path / "a.mp4", frames), [signal()], Settings()).series[signal.name].rows


def spectrum(samples, chunk):
    signal = Spectrum().meter(Settings())
    for start in range(0, len(samples), chunk):
        signal.hear(SoundChunk(start / 16_000, samples[start : start + chunk].astype(np.float32), start > 0))
    return signal.finish()


def test_mfccs_are_librosas_however_the_sound_is_chunked():
    samples = np.random.default_rng(0).normal(size=16_000) * np.linspace(0.01, 0.5, 16_000)
    power = librosa.feature.melspectrogram(y=samples, sr=16_000, n_fft=640, hop_length=640, n_mels=40, center=False)
    expected = librosa.feature.mfcc(S=librosa.power_to_db(power, top_db=None), n_mfcc=13).T
    for chunk in (16_000, 999):
        track = spectrum(samples, chunk)
        assert mfcc(track.rows) == pytest.approx(expected, abs=0.05)
        assert track.spans[-1] == pytest.approx([0.96, 1.0])
    statistics = AudioStatistics(kind="audio_statistics").describe(track.rows, {})
    assert statistics == pytest.approx([*expected.mean(axis=0), *expected.std(axis=0)], abs=0.05)


def test_audio_words_count_each_frames_nearest_word():
    levels = np.array([[-10.0] * 40] * 3 + [[-50.0] * 40])
    words = mfcc(np.array([[-48.0] * 40, [20.0] * 40, [-12.0] * 40]))
    assert AudioWords(kind="audio_words").describe(levels, {"words": words}) ** 2 == pytest.approx([0.25, 0, 0.75])


def test_sparse_codes_are_orthogonal_matching_pursuit():
    random = np.random.default_rng(0)
    atoms, samples = random.normal(size=(32, 13)), random.normal(size=(50, 13))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    expected = sparse_encode(samples, atoms, algorithm="omp", n_nonzero_coefs=3)
    assert encode(samples, atoms, 3) == pytest.approx(expected, abs=1e-3)
    pooled = pooled_code(np.array([2 * atoms[1], -3 * atoms[1], atoms[4]]), atoms, 1, "max")
    assert pooled[:5] == pytest.approx([0, 3, 0, 0, 1], abs=1e-3)


@pytest.mark.parametrize(("shift", "length"), [((0, 0), 0), ((0, 2), 2), ((2, -2), 8**0.5)])
def test_block_motion_is_the_length_of_the_shift(shift, length):
    grey = np.random.default_rng(0).integers(0, 255, (96, 160), np.uint8)
    assert KeyFrameMotion().mean_block_motion(grey, np.roll(grey, shift, axis=(0, 1))) == pytest.approx(
        length, rel=0.05
    )


def test_dynamics_ignore_the_camera(tmp_path):
    def fastest(frames):
        return Dynamics(kind="dynamics").describe(rows_of(Dynamics.signal, tmp_path, frames), {})[1]

    assert fastest(media.turmoil(1, 2)) > fastest(media.take(1, 2, speed=2)) + np.log(4)


def test_violent_flows_mark_nothing_when_frozen_and_only_where_things_move(tmp_path):
    cue = ViolentFlows(kind="violent_flows", bins=4)
    frozen = cue.describe(rows_of(cue.signal, tmp_path, media.take(1, 2, speed=0)), {}).reshape(16, 4)
    assert frozen == pytest.approx(np.tile([1, 0, 0, 0], (16, 1)), abs=0.01)

    frames, random = media.take(1, 2, speed=0), np.random.default_rng(0)
    for frame in frames:
        frame[:56, :96] = np.roll(frame[:56, :96], random.integers(-4, 5), axis=1)
    never_marked = cue.describe(rows_of(cue.signal, tmp_path, frames), {}).reshape(4, 4, 4)[..., 0]
    assert never_marked[0, 0] < 0.1
    assert never_marked[3, 3] > 0.9


def test_colour_of_plain_pictures(tmp_path):
    assert colourfulness(np.full((4, 4, 3), 128)) == 0
    assert colourfulness(np.array([[[255, 0, 0], [0, 255, 0]]])) == pytest.approx(255 + 0.3 * 127.5)
    blue = [np.full((112, 192, 3), (0, 0, 255), np.uint8)] * 25
    vector = Colour(kind="colour").describe(rows_of(Colour.signal, tmp_path, blue), {})
    assert vector[:6] == pytest.approx([2 / 3, 1, 0.5, 0, 0, 0], abs=0.02)
    assert vector[6] == pytest.approx(0.3 * 255, abs=2)


def test_hog_and_hof_point_the_right_way(tmp_path):
    ramp = np.tile(np.linspace(40, 250, 112).astype(np.uint8)[:, None, None], (1, 192, 3))
    rows = rows_of(Orientations, tmp_path, [ramp] * 25)
    assert rows[:, 0].sum(axis=(0, 1, 2)).argmax() == 2  # brighter downwards
    assert sub_volumes(rows).shape == (2, 20, 3 * 3 * 2 * 8)
    for speed, direction in ((2, 0), (-2, 4)):
        rows = rows_of(Orientations, tmp_path, media.take(1, 1, speed))
        assert rows[:, 1].sum(axis=(0, 1, 2)).argmax() == direction


def test_a_flash_is_its_step_in_light(tmp_path):
    frames = media.take(1, 2, 0)
    steady = rows_of(Flash.signal, tmp_path, frames)
    frames[24:26] = [frame + 20 for frame in frames[24:26]]
    steps = [Flash(kind="flash").describe(rows, {})[0] for rows in (steady, rows_of(Flash.signal, tmp_path, frames))]
    assert np.exp(steps) == pytest.approx([0.3, 0.3 + 20 * 219 / 255], abs=1)
