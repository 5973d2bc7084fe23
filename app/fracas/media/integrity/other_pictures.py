"""Picture tracks that are not decoded, and where they run."""

from dataclasses import dataclass

from av.container import InputContainer

from fracas.media.demux import broadcast
from fracas.media.demux.container import format_name
from fracas.media.demux.file import MediaFile


@dataclass
class Extent:
    first: float
    last: float
    pictures: int = 0


class OtherPictures:
    def __init__(self, file: MediaFile, container: InputContainer) -> None:
        self.listed: dict[int, Extent] = {}  # by stream index, in their own time
        self.unlisted: dict[int, Extent] = {}  # by stream id, in the time of the analysed picture
        self._file = file
        self._listed_ids = {stream.id for stream in container.streams}
        self._searched_to = 0 if format_name(container) == "mpegts" else file.size

    def saw_picture(self, index: int, time: float) -> None:
        _extend(self.listed, index, time)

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
