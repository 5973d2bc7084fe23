"""Channels to stereo as a player mixes them (ITU-R BS.775), and stereo to mono without cancelling."""

from functools import cache

import numpy as np

HALF_POWER = 0.5**0.5
SURROUND = ("FL", "FR", "FC", "maybe LFE", "SL", "SR")  # the order of six unlabelled channels
GAINS = {
    **dict.fromkeys(("FL", "FLC", "DL"), (1.0, 0.0)),
    **dict.fromkeys(("FR", "FRC", "DR"), (0.0, 1.0)),
    **dict.fromkeys(("SL", "BL", "WL", "SDL", "TFL", "TBL", "TSL", "BFL"), (HALF_POWER, 0.0)),
    **dict.fromkeys(("SR", "BR", "WR", "SDR", "TFR", "TBR", "TSR", "BFR"), (0.0, HALF_POWER)),
    **dict.fromkeys(("BC", "TC", "TFC", "TBC", "BFC"), (0.5, 0.5)),
    **dict.fromkeys(("LFE", "LFE2"), (0.0, 0.0)),
    "maybe LFE": (0.2, 0.2),  # quiet, but heard in case the order is another
    "FC": (HALF_POWER, HALF_POWER),
}
PHASE_SECONDS = 0.2
PHASE_MARGIN = 1.5  # in power; wide stereo would otherwise flip back and forth


@cache
def stereo_gains(names: tuple[str, ...], position: int, track_count: int) -> np.ndarray:
    """(channels, 2) for a track with these channels, at this position among the tracks of its mix."""
    if len(names) > 1:
        rows = [GAINS.get(name) or _by_position(index, len(names)) for index, name in enumerate(names)]
    elif track_count > 1 and names[0] != "FC" and names[0] in GAINS:  # any mono track calls itself the centre
        rows = [GAINS[names[0]]]
    else:
        rows = [_by_position(position, track_count)]
    return np.array(rows, np.float32)


def _by_position(index: int, count: int) -> tuple[float, float]:
    if count == 1:
        return GAINS["FC"]
    return GAINS[SURROUND[index] if count == len(SURROUND) else SURROUND[index % 2]]


class MonoMixer:
    """Adds left and right, or subtracts them while that is clearly louder."""

    def __init__(self, sample_rate: int) -> None:
        self._step = round(PHASE_SECONDS * sample_rate)
        self._sign = 1.0

    def mix(self, stereo: np.ndarray) -> np.ndarray:
        """(samples, 2) to (samples,)."""
        left, right = stereo.T
        starts = np.arange(0, len(stereo), self._step)
        powers, shares = np.add.reduceat([left**2 + right**2, 2 * left * right], starts, axis=1)
        signs = []
        for power, shared in zip(powers, shares, strict=True):
            if power - self._sign * shared > PHASE_MARGIN * (power + self._sign * shared):
                self._sign = -self._sign
            signs.append(self._sign)
        gliding = np.interp(np.arange(len(stereo)), starts + self._step / 2, signs)  # a sudden flip would click
        return (HALF_POWER * (left + gliding * right)).astype(np.float32)
