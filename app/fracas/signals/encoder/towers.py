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
from fracas.signals.encoder.shape import PATCH, PATCHES, SIDE, TOKENS

REFERENCE = Path(__file__).with_name("reference.json")  # the float32 embedding of reference_picture()
MIN_REFERENCE_COSINE = 0.97  # 8 bits give about 0.985, and an overflow 0.76


class Tower:
    def __init__(self, graph: Path | bytes, *, threads: int = 1) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def embed(self, **inputs: np.ndarray) -> np.ndarray:
        embedding = self._session.run(None, inputs)[0].ravel()
        return embedding / np.linalg.norm(embedding)

    def embed_picture(self, rgb: np.ndarray, merges: int = 0) -> np.ndarray:
        """One at a time, since in a batch each picture would change the others' quantisation."""
        patches = square(rgb).reshape(SIDE // PATCH, PATCH, SIDE // PATCH, PATCH, 3).transpose(0, 2, 4, 1, 3)
        return self.embed(
            patches=patches.reshape(PATCHES, -1).astype(np.float32) / 127.5 - 1, merges=np.array([merges])
        )


def square(rgb: np.ndarray) -> np.ndarray:
    """As the encoder sees it."""
    shrunk = cv2.resize(rgb, (min(rgb.shape[1], SIDE), min(rgb.shape[0], SIDE)), interpolation=cv2.INTER_AREA)
    return cv2.resize(shrunk, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)  # INTER_AREA would enlarge in blocks


def reference_picture() -> np.ndarray:
    y, x = np.indices((SIDE, SIDE))
    disc = (x - 140) ** 2 + (y - 80) ** 2 < 45**2
    return np.dstack([np.where(disc, 250, x // 2), y, np.where(y > 160, x // 16 % 2 * 200, 220 - y)]).astype(np.uint8)


def picture_tower(settings: Settings) -> Tower:
    return _checked_tower(weights.vision_graph(settings))


@cache
def _checked_tower(graph: Path) -> Tower:
    advice = f"Delete {graph.parent} and run `fracas models fetch`."
    try:
        tower = Tower(graph)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(f"The picture encoder in the cache is damaged. {advice}") from error
    if tower.embed_picture(reference_picture()) @ json.loads(REFERENCE.read_text()) < MIN_REFERENCE_COSINE:
        raise ModelError(f"The picture encoder gives wrong results on this processor. {advice}")
    return tower


def embed_sentences(sentences: list[str], settings: Settings) -> np.ndarray:
    """(len(sentences), 768). Needed in training only, and cached sentence by sentence."""
    folder = weights.encoder_folder(settings) / "sentences"
    folder.mkdir(parents=True, exist_ok=True)
    paths = {sentence: folder / hashlib.sha256(sentence.encode()).hexdigest() for sentence in sentences}
    if missing := [sentence for sentence, path in paths.items() if not path.is_file()]:
        from tokenizers import Tokenizer

        from fracas.signals.encoder.graph import text_tower

        tokenizer = Tokenizer.from_file(str(weights.published_file("tokenizer.json", settings))).compile()
        tower = Tower(text_tower(weights.open_tensors(settings)), threads=settings.threads)
        for sentence in missing:
            ids = tokenizer.encode(sentence).ids[: TOKENS - 1]
            padded = np.array(ids + [1] * (TOKENS - len(ids)))  # SigLIP pads with its end token
            write_atomically(paths[sentence], tower.embed(tokens=padded).tobytes())
    return np.array([np.fromfile(paths[sentence], np.float32) for sentence in sentences])
