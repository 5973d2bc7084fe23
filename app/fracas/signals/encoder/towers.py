"""Pictures and sentences to unit vectors in one space."""

import hashlib
import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from fracas.errors import ModelError
from fracas.files import write_atomically
from fracas.settings import Settings
from fracas.signals.encoder import weights

SIDE, PATCH = 224, 16
REFERENCE = Path(__file__).with_name("reference.json")  # the float32 embedding of reference_picture()
MIN_REFERENCE_COSINE = 0.98


class Tower:
    def __init__(self, graph: Path | bytes, *, threads: int = 1) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def embed(self, batch_of_one: np.ndarray) -> np.ndarray:
        embedding = self._session.run(None, {"input": batch_of_one})[0].ravel()
        return embedding / np.linalg.norm(embedding)

    def embed_picture(self, rgb: np.ndarray) -> np.ndarray:
        """One at a time, since in a batch each picture would change the others' quantisation."""
        shrunk = cv2.resize(rgb, (min(rgb.shape[1], SIDE), min(rgb.shape[0], SIDE)), interpolation=cv2.INTER_AREA)
        square = cv2.resize(shrunk, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)  # INTER_AREA would enlarge in blocks
        patches = square.reshape(SIDE // PATCH, PATCH, SIDE // PATCH, PATCH, 3).transpose(0, 2, 4, 1, 3)
        return self.embed(patches.reshape(1, -1, 3 * PATCH * PATCH).astype(np.float32) / 127.5 - 1)


def reference_picture() -> np.ndarray:
    y, x = np.indices((SIDE, SIDE))
    disc = (x - 140) ** 2 + (y - 80) ** 2 < 45**2
    return np.dstack([np.where(disc, 250, x // 2), y, np.where(y > 160, x // 16 % 2 * 200, 220 - y)]).astype(np.uint8)


def picture_tower(settings: Settings) -> Tower:
    return _first_sound_tower(tuple(weights.vision_graphs(settings)))


@cache
def _first_sound_tower(graphs: tuple[Path, ...]) -> Tower:
    """The first precision that reproduces the reference embedding on this processor."""
    reference = np.array(json.loads(REFERENCE.read_text()))
    advice = f"Delete {graphs[0].parent} and run `fracas models fetch`."
    for graph in graphs:
        try:
            tower = Tower(graph)
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelError(f"The picture encoder in the cache is damaged. {advice}") from error
        if tower.embed_picture(reference_picture()) @ reference >= MIN_REFERENCE_COSINE:
            return tower
    raise ModelError(f"The picture encoder gives wrong results on this processor. {advice}")


def embed_sentences(sentences: list[str], settings: Settings) -> np.ndarray:
    """(len(sentences), 768). Needed in training only, and cached sentence by sentence."""
    folder = weights.encoder_folder(settings) / "sentences"
    folder.mkdir(parents=True, exist_ok=True)
    paths = {sentence: folder / hashlib.sha256(sentence.encode()).hexdigest() for sentence in sentences}
    if missing := [sentence for sentence, path in paths.items() if not path.is_file()]:
        from tokenizers import Tokenizer

        from fracas.signals.encoder.graph import TOKENS, text_tower

        tokenizer = Tokenizer.from_file(str(weights.published_file("tokenizer.json", settings))).compile()
        tower = Tower(text_tower(weights.open_tensors(settings)), threads=settings.threads)
        for sentence in missing:
            ids = tokenizer.encode(sentence).ids[: TOKENS - 1]
            padded = np.array([ids + [1] * (TOKENS - len(ids))])  # SigLIP pads with its end token
            write_atomically(paths[sentence], tower.embed(padded).tobytes())
    return np.array([np.fromfile(paths[sentence], np.float32) for sentence in sentences])
