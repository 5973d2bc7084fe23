"""The encoder, which pictures it is shown, and what is made of its answers."""

import json
from itertools import chain

import cv2
import numpy as np
import onnx
import pytest
from onnx.numpy_helper import to_array

import media
from fracas.cues.prompts import Prompts
from fracas.errors import TrainingError
from fracas.settings import Settings
from fracas.signals.embedding import Embedding
from fracas.signals.encoder import towers, weights
from fracas.signals.encoder.shape import MAX_MERGED_TOKENS
from fracas.signals.measuring import measure
from fracas.training.recipes import read_recipe

SIGNAL = read_recipe("default").signals.embedding


def test_the_encoder_gives_the_reference():
    reference, tower = np.array(json.loads(towers.REFERENCE.read_text())), towers.picture_tower(Settings())
    assert tower.embed_picture(towers.reference_picture()) @ reference > 0.98
    assert tower.embed_picture(towers.reference_picture(), SIGNAL.merged_tokens) @ reference > 0.93
    assert tower.embed_picture(media.scenery(1)) @ reference < 0.9


def test_no_pair_of_weights_can_overflow_a_processor_without_vnni():
    constants = onnx.load(weights.vision_graph(Settings())).graph.initializer
    levels = [to_array(each).astype(int) for each in constants if each.data_type == onnx.TensorProto.INT8]
    assert 120 < max(np.abs(each[::2] + each[1::2]).max() for each in levels) <= (2**15 - 1) // 255


@pytest.mark.parametrize("merges", [0, SIGNAL.merged_tokens, MAX_MERGED_TOKENS])
def test_pictures_and_sentences_share_a_space(merges):
    sentences = towers.embed_sentences(["a plain red background", "a plain blue background"], Settings())
    tower = towers.picture_tower(Settings())
    red, blue = (tower.embed_picture(np.full((64, 64, 3), rgb, np.uint8), merges) for rgb in ((220, 0, 0), (0, 0, 220)))
    assert ((sentences @ red).argmax(), (sentences @ blue).argmax()) == (0, 1)


def test_every_shot_gets_a_look_and_a_changing_one_more(tmp_path):
    shots = [media.take(1, 2, 0), media.take(2, 0.2), media.take(3, 2, 5), media.take(4, 6, 0)]
    path = media.write(tmp_path / "a.mp4", list(chain(*shots)))
    for signal, counts in ((SIGNAL, [1, 1, 4, 3]), (Embedding(max_looks=1), [1, 1, 1, 3])):
        measured = measure(path, [signal], Settings())
        looks = measured.series["embedding"].within(measured.timeline.shots)
        assert [len(rows) for rows in looks] == counts
        assert [len(np.unique(rows, axis=0)) for rows in looks] == [*counts[:3], 1]


def prompts(**settings):
    return Prompts(kind="prompts", violent={"fight": ["a"], "crash": ["b"]}, harmless=["c"], sharpness=10, **settings)


def test_one_violent_look_counts_for_more_than_its_share():
    fight, crash, harmless = np.eye(3)[:, None]
    learned, looks = {"fight": fight, "crash": crash, "harmless": harmless}, np.vstack([fight, *[harmless] * 3])
    assert prompts(pooling="mean").describe(looks, learned) == pytest.approx(
        [(10 + 3 * (np.log(2) - 10)) / 4], abs=0.01
    )
    assert prompts(pooling="soft_max").describe(looks, learned) == pytest.approx([10 - np.log(4)], abs=0.01)


def test_reasons_are_ranked_by_all_their_descriptions_and_must_beat_the_harmless_ones():
    axes = np.eye(5)
    learned = {"fight": axes[:3], "crash": axes[3:4], "harmless": axes[4:]}
    assert prompts().reasons(np.array([[0.3, 0.3, 0.3, 0.35, 0.2]]), learned) == ["fight", "crash"]
    assert prompts().reasons(np.array([[0.3, 0.3, 0.3, 0.35, 0.32]]), learned) == ["crash"]
    assert prompts().reasons(np.array([[0.3, 0.3, 0.3, 0.35, 0.4]]), learned) == []


def test_descriptions_can_be_made_blind_to_blur():
    tower, grain = towers.picture_tower(Settings()), np.random.default_rng(0).integers(40, size=(224, 224, 1))
    pictures = [(media.scenery(seed, (224, 224)) * 0.8 + grain).astype(np.uint8) for seed in range(5)]
    move = tower.embed_picture(cv2.GaussianBlur(pictures[0], (0, 0), 0.7)) - tower.embed_picture(pictures[0])
    learned, cue = {"harmless": move[None] / np.linalg.norm(move)}, prompts(ignore_blur=True)
    adjusted = cue.adjust(learned, pictures[1:], Embedding(), Settings())
    assert adjusted["harmless"] @ move < 0.6 * learned["harmless"] @ move
    with pytest.raises(TrainingError, match="some detail"):
        cue.adjust(learned, [np.zeros((64, 64, 3), np.uint8)], Embedding(), Settings())
