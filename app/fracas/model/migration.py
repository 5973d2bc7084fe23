"""What the manifests of older model folders meant by the settings that they lack."""

from typing import Any

from fracas.signals.embedding import Embedding

FORMAT_VERSION = 4  # which added severity
# Format 1 did not record its signals. They were these, all of version 1.
FORMAT_1_SIGNALS = {
    "spectrum": {"silence": 1e-5},
    "embedding": {
        "encoder": "google/siglip-base-patch16-224@7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        "unchanged_grey_levels": 10,
    },
    "key_frame_motion": {"block": 4, "reach": 3, "shift_cost": 2.0},
    "object_motion": {},
    "flow_changes": {"min_change": 0.01, "frozen_grey_levels": 3.0},
    "orientations": {},
    "colours": {},
}
CUES_BEFORE_3: dict[str, dict[str, object]] = {
    "prompts": {"pooling": "mean", "ignore_blur": False},
    "sound_texture": {"bands": 40},
}


def migrate(manifest: dict[str, Any]) -> None:
    recipe = manifest["recipe"]
    if manifest["format_version"] < 2:
        manifest["signal_versions"], recipe["signals"] = dict.fromkeys(FORMAT_1_SIGNALS, 1), dict(FORMAT_1_SIGNALS)
    if manifest["format_version"] < 3:
        recipe["signals"]["embedding"] = {**Embedding.before_they_were_settings, **recipe["signals"]["embedding"]}
        recipe["fusion"].setdefault("violent_share", 0.3)
        for cue in recipe["cues"].values():
            cue["features"] = CUES_BEFORE_3.get(cue["features"]["kind"], {}) | cue["features"]
