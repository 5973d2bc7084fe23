"""Shot detection. Each detector passes every frame on, a little late, with `starts_shot` set."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, repeat

import numpy as np

from fracas.media.video.flow import OpticalFlow
from fracas.media.video.frames import Frame, change

CUT_REACH = 5  # frames on each side that a cut is compared with
FLASH_FRAMES = 4  # a picture that returns within this many frames was only interrupted
MIN_CUT_CHANGE = 4.0  # grey levels
MIN_CUT_NOVELTY, BUSY_CUT_NOVELTY, SURE_CUT_NOVELTY = 0.2, 0.6, 0.8
MIN_CUT_UNEXPLAINED = 0.5
CUT_CONTRAST = 2.0  # times the change of the busy frames around
BUSY_CUT_CONTRAST = 1.25
BLENDED_CUT_CONTRAST = 1.5  # times the change of the two steps around it
BLENDED_CUT_NOVELTY = 0.3
MAX_BLENDED_CUT_ERROR = 0.6  # of its distance to the nearer shot
MIN_BLEND_SHARE = 0.05
BLANK_SPREAD, VISIBLE_SPREAD = 2.0, 5.0
BLEND_STEP_SECONDS = 0.12
BLEND_REACHES = (2, 4, 6)  # steps on each side, for quick and slow dissolves
MAX_BLEND_ERROR = 0.3
MIN_BLEND_NOVELTY = 0.45
MIN_BLEND_STRAIGHTNESS = 0.6
MIN_BLEND_UNEXPLAINED = 0.6
TRANSITION_SECONDS = 1.0


def _novelty(a: np.ndarray, b: np.ndarray) -> float:
    """One minus the correlation: 0 for the same picture under any light, about 1 for another picture."""
    a, b = a - a.mean(), b - b.mean()
    noise = a.size * 1.0  # keeps two blank frames alike
    return 1 - float((a @ b + noise) / np.sqrt((a @ a + noise) * (b @ b + noise)))


def drop_blends(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Frame-rate conversion leaves a frame that is half one shot and half the next. It would hide their cut."""
    window: deque[Frame] = deque(maxlen=5)
    for frame in frames:
        window.append(frame)
        if len(window) == 5 and _is_blend(*(each.sketch for each in window)):
            del window[2]
        elif len(window) > 2:
            yield window[-3]
    yield from list(window)[-2:]


def _is_blend(earlier: np.ndarray, old: np.ndarray, middle: np.ndarray, new: np.ndarray, later: np.ndarray) -> bool:
    whole = change(old, new)
    if whole < max(2 * MIN_CUT_CHANGE, BLENDED_CUT_CONTRAST * (change(earlier, old) + change(new, later))):
        return False
    into, out_of = change(old, middle), change(middle, new)
    if into <= BUSY_CUT_CONTRAST * change(earlier, old) or out_of <= BUSY_CUT_CONTRAST * change(new, later):
        return False  # it moves like the frames on one side, so it is one of them
    share = float((middle - old) @ (new - old) / ((new - old) @ (new - old)))
    unexplained = change(middle, old + share * (new - old))
    return (
        MIN_BLEND_SHARE < share < 1 - MIN_BLEND_SHARE
        and unexplained < min(MAX_BLEND_ERROR * whole, MAX_BLENDED_CUT_ERROR * min(into, out_of))
        and _novelty(old, new) >= BLENDED_CUT_NOVELTY
    )


def mark_cuts(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A cut is a change that stands out from its neighbours, and after which the old picture does not return."""
    window: deque[Frame | None] = deque([None] * (2 * CUT_REACH + 1), maxlen=2 * CUT_REACH + 1)
    changes = deque([0.0] * len(window), maxlen=len(window))
    for frame in chain(frames, repeat(None, CUT_REACH)):
        last = window[-1]
        changes.append(change(last.sketch, frame.sketch) if last and frame else 0.0)
        window.append(frame)
        if centre := window[CUT_REACH]:
            centre.starts_shot = changes[CUT_REACH] >= MIN_CUT_CHANGE and _is_cut(list(window), list(changes))
            yield centre


def _is_cut(window: list[Frame | None], changes: list[float]) -> bool:
    jump = changes.pop(CUT_REACH)
    third, second, _ = sorted(changes)[-3:]  # the largest may be other cuts
    if jump < BUSY_CUT_CONTRAST * third + MIN_CUT_CHANGE / 2:
        return False
    before = [frame for frame in window[CUT_REACH - FLASH_FRAMES : CUT_REACH] if frame]
    after = [frame for frame in window[CUT_REACH : CUT_REACH + FLASH_FRAMES] if frame]
    if min(change(a.sketch, b.sketch) for a in before for b in after) < 0.6 * jump:
        return False
    old, new = before[-1], after[0]
    novelty = _novelty(old.sketch, new.sketch)
    activity = max(second, *changes[CUT_REACH - 1 : CUT_REACH + 1])
    if jump < CUT_CONTRAST * activity + MIN_CUT_CHANGE / 2:  # amid fast action, the layout must change at a stroke
        around = [_novelty(a.sketch, b.sketch) for a, b in (*pairwise(before), *pairwise(after))]
        if jump < 3 * MIN_CUT_CHANGE or novelty < max(BUSY_CUT_NOVELTY, CUT_CONTRAST * max(around, default=0.0)):
            return False
    if max(old.spread, new.spread) < BLANK_SPREAD:  # plain colours differ by brightness alone
        return True
    return novelty >= SURE_CUT_NOVELTY or (
        novelty >= MIN_CUT_NOVELTY and OpticalFlow().unexplained(old.grey, new.grey) >= MIN_CUT_UNEXPLAINED
    )


def mark_fades(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A fade starts a shot where the picture returns from blank."""
    shown = blank = False
    last_spread, last_cut = 0.0, -np.inf
    for frame in frames:
        if frame.starts_shot:
            last_cut = frame.time
        if frame.spread < BLANK_SPREAD:
            blank = blank or frame.starts_shot or last_spread < 2 * VISIBLE_SPREAD  # a sudden blank is a flash
        elif frame.spread > VISIBLE_SPREAD:
            gradual = last_spread > BLANK_SPREAD / 2 or frame.spread < 4 * VISIBLE_SPREAD
            if shown and blank and gradual and frame.time - last_cut > TRANSITION_SECONDS:
                frame.starts_shot, last_cut = True, frame.time
            shown, blank = True, False
        last_spread = frame.spread
        yield frame


def mark_dissolves(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A dissolve starts a shot at its middle."""
    reach = max(BLEND_REACHES)
    waiting: deque[Frame] = deque()
    steps: deque[Frame] = deque(maxlen=2 * reach + 1)
    last_boundary = -np.inf
    for frame in frames:
        waiting.append(frame)
        if frame.starts_shot or frame.spread < BLANK_SPREAD:
            steps.clear()
            last_boundary = frame.time
        if not steps or frame.time - steps[-1].time >= BLEND_STEP_SECONDS:
            steps.append(frame)
            if middle := _dissolve_middle(list(steps)):
                middle.starts_shot = middle.starts_shot or middle.time - last_boundary > TRANSITION_SECONDS
                last_boundary = max(last_boundary, middle.time)
        held_from = steps[max(len(steps) - reach - 1, 0)]
        while waiting[0] is not held_from:
            yield waiting.popleft()
    yield from waiting


def _dissolve_middle(steps: list[Frame]) -> Frame | None:
    """The middle of the latest frames, if they are a steady blend from one picture to another."""
    for reach in BLEND_REACHES:
        if len(steps) <= 2 * reach:
            break
        first, middle, last = steps[-2 * reach - 1], steps[-reach - 1], steps[-1]
        distance = change(first.sketch, last.sketch)
        if distance < 3 * MIN_CUT_CHANGE or min(first.spread, last.spread) < VISIBLE_SPREAD:
            continue
        if change(middle.sketch, (first.sketch + last.sketch) / 2) > MAX_BLEND_ERROR * distance:
            continue
        if _novelty(first.sketch, last.sketch) < MIN_BLEND_NOVELTY:
            continue
        # Moving things change different pixels at each step; a blend moves all of them the same way.
        moves = np.diff([frame.sketch for frame in steps[-2 * reach - 1 :]], axis=0)
        moves -= moves.mean(axis=1, keepdims=True)
        whole = moves.sum(axis=0)
        lengths = np.linalg.norm(moves, axis=1)
        if np.linalg.norm(whole) < MIN_BLEND_STRAIGHTNESS * lengths.sum() or lengths.max() > lengths.sum() / 2:
            continue
        flow = OpticalFlow()
        if (
            min(flow.unexplained(a.grey, b.grey) for a, b in pairwise(steps[-reach - 2 : -reach + 1]))
            >= MIN_BLEND_UNEXPLAINED
        ):
            return middle
    return None
