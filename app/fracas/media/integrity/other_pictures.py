"""Picture tracks that are not analysed: where they run, and what they show."""

from dataclasses import dataclass

import av
from av.container import InputContainer

from fracas.media.demux import broadcast
from fracas.media.demux.container import format_name
from fracas.media.demux.file import MediaFile
from fracas.media.integrity.other_views import AnalysedView, KeyFrames
from fracas.media.video.frames import Frame
from fracas.settings import Settings


@dataclass
class Extent:
    first: float
    last: float
    pictures: int = 0


class OtherPictures:
    def __init__(self, file: MediaFile, container: InputContainer, picture: int | None, settings: Settings) -> None:
        streams = container.streams.video if picture is not None else ()
        self.key_frames = {each.index: KeyFrames(each, settings) for each in streams if each.index != picture}
        self.analysed = AnalysedView()
        self.listed: dict[int, Extent] = {}  # by stream index, in their own time
        self.unlisted: dict[int, Extent] = {}  # by stream id, in the time of the analysed picture
        self._file = file
        self._listed_ids = {stream.id for stream in container.streams}
        self._searched_to = 0 if format_name(container) == "mpegts" else file.size

    def saw_picture(self, packet: av.Packet, time: float) -> None:
        _extend(self.listed, packet.stream_index, time)
        if key_frames := self.key_frames.get(packet.stream_index):
            key_frames.see(packet)

    def saw_analysed(self, frame: Frame) -> None:
        if self.key_frames:
            self.analysed.add(frame)

    def shows_something_else(self, index: int, origin: float) -> bool:
        return index in self.key_frames and self.analysed.differs_from(self.key_frames[index].glimpses, -origin)

    def search_up_to(self, position: int, time: float) -> None:
        """Streams that begin after a transport stream's first seconds give no packets, so its bytes must tell."""
        if position - self._searched_to >= broadcast.SCAN_BYTES or position >= self._file.size:
            for stream_id in broadcast.picture_starts(self._file, self._searched_to, position):
                if stream_id not in self._listed_ids:
                    _extend(self.unlisted, stream_id, time)
            self._searched_to = max(position, self._searched_to)


def _extend(extents: dict[int, Extent], key: int, time: float) -> None:
    extent = extents.setdefault(key, Extent(time, time))
    extent.last, extent.pictures = max(extent.last, time), extent.pictures + 1
