"""HLS playlists, as RFC 8216 describes them."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import m3u8

from fracas.errors import EncryptedError, LiveStreamError, ManifestError, NoPictureError, NotThereError
from fracas.files import printable
from fracas.media.adaptive.ladder import Part, Period, Segment
from fracas.sources.addresses import resolve
from fracas.sources.manifests.choice import ENCRYPTED, LIVE_REMEDY, Offer, choose_picture, choose_sound
from fracas.sources.manifests.limits import check_manifest_size, check_segment_count

if TYPE_CHECKING:
    from fracas.sources.fetcher import Fetcher

SOUND_OR_TEXT = re.compile(r"(?i)mp4a|[ae]c-[34]|flac|alac|opus|dts|mh[am]|mp3|wvtt|stpp")
DESCRIPTION = "public.accessibility.describes-video"
Entry = dict[str, Any]


def is_playlist(content: bytes) -> bool:
    return content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"#EXTM3U")


class Playlist:
    def __init__(self, content: bytes, address: str, master: "Playlist | None" = None) -> None:
        if not is_playlist(content):
            raise ManifestError("The master playlist names something that is no playlist.")
        self.address, text = address, content.decode("utf-8-sig", "surrogateescape")
        check_segment_count(text.count("#EXTINF"))
        self.variables = dict(self._definitions(text, master))
        if self.variables:
            check_manifest_size(len(text) + text.count("{$") * max(map(len, self.variables.values())))
            text = re.sub(r"\{\$([\w-]+)\}", lambda name: self.variables[name[1]], text)
        self._address_lines = sum(line.strip()[:1] not in ("", "#") for line in text.splitlines())
        self.tags: Entry = m3u8.parse(text)

    def _definitions(self, text: str, master: "Playlist | None") -> Iterator[tuple[str, str]]:
        for line in re.findall(r"(?m)^#EXT-X-DEFINE:(.*)", text):
            given = dict(re.findall(r'([A-Z]+)="([^"]*)"', line))
            if name := given.get("IMPORT"):
                yield name, (master.variables if master else {})[name]
            elif name := given.get("QUERYPARAM"):
                yield name, dict(parse_qsl(urlsplit(self.address).query))[name]
            else:
                yield given["NAME"], given["VALUE"]

    def references(self) -> Iterator[str]:
        """Every address in it."""
        entries = [each for kind in ("playlists", "iframe_playlists", "media", "segments") for each in self.tags[kind]]
        entries += [each["init_section"] for each in self.tags["segments"] if each.get("init_section")]
        return (resolve(self.address, each["uri"]) for each in entries if each.get("uri"))

    def segments(self) -> list[list[Segment]]:
        """From each discontinuity to the next."""
        self._check_media()
        runs: list[list[Segment]] = []
        end = 0  # of the range before
        for entry in self.tags["segments"]:
            if not runs or entry.get("discontinuity"):
                runs.append([])
            part, header = self._part(entry, end) if entry.get("uri") else None, entry.get("init_section")
            if not 0 <= entry["duration"] < 1e9:
                raise ValueError("a segment's length")
            runs[-1].append(
                Segment(entry["duration"], None if entry.get("gap_tag") else part, header and self._part(header, 0))
            )
            end = part.first + (part.size or 0) if part else end
        return runs

    def _check_media(self) -> None:
        tags = self.tags
        if tags["is_variant"]:
            raise ManifestError("The master playlist names another master playlist. Send that one.")
        if tags["is_i_frames_only"]:
            raise ManifestError("This is a trick-play playlist, which shows only key frames. Send the master playlist.")
        if "targetduration" not in tags and not tags["is_endlist"]:
            raise ManifestError("This is a list of files, not an HLS playlist. Send each video by itself.")
        if not tags["is_endlist"]:
            raise LiveStreamError(f"The playlist has no EXT-X-ENDLIST, so it is live or cut short. {LIVE_REMEDY}")
        if any(key and key.get("method") != "NONE" for key in tags["keys"]):
            raise EncryptedError(ENCRYPTED)
        if sum(bool(each.get("uri")) for each in tags["segments"]) != self._address_lines:
            raise ManifestError("The playlist has a segment without an EXTINF line.")
        if not tags["segments"]:
            raise ManifestError("The playlist has no segments.")

    def _part(self, entry: Entry, follows: int) -> Part:
        address = resolve(self.address, entry["uri"])
        if not entry.get("byterange"):
            return Part(address)
        size, _, first = entry["byterange"].partition("@")
        if not 0 <= int(first or 0) < 2**62 or int(size) <= 0:
            raise ValueError("a byte range")
        return Part(address, int(first) if first else follows, int(size))


def periods(
    content: bytes, address: str, fetcher: "Fetcher", language: str | None
) -> tuple[list[Period], list[Period]]:
    """Of the picture, and of the sound."""
    master = Playlist(content, address)
    if not master.tags["is_variant"]:
        return [Period(_name(address).rpartition("/")[2], run, with_sound=True) for run in master.segments()], []

    def read(uri: str, **more: Any) -> list[Period]:
        try:
            playlist = Playlist(*fetcher.playlist(resolve(address, uri)), master)
        except NotThereError as error:
            raise ManifestError(f"The playlist {_name(uri)} cannot be read: {error.cause}.") from None
        return [Period(_name(uri), run, **more) for run in playlist.segments()]

    if not (pictures := list(_picture_offers(master))):
        raise NoPictureError("The playlist offers no picture, only sound. Send the video's master playlist.")
    variant = choose_picture(pictures).item
    if not (sounds := list(_sound_offers(master, variant["stream_info"].get("audio")))):
        if group := variant["stream_info"].get("audio"):
            raise ManifestError(f"The playlist names the sound group {group[:100]}, but does not list it.")
        return read(variant["uri"], with_sound=True), []
    sound = choose_sound(sounds, language)
    stated = {"language": sound.language, "title": sound.short_title}
    if not sound.item.get("uri"):  # it is in the picture's segments
        return read(variant["uri"], with_sound=True, **stated), []
    return read(variant["uri"]), read(sound.item["uri"], **stated)


def _picture_offers(master: Playlist) -> Iterator[Offer[Entry]]:
    for variant in master.tags["playlists"]:
        info = variant["stream_info"]
        codecs = [codec.strip() for codec in (info.get("codecs") or "?").split(",")]
        if picture := next((codec for codec in codecs if not SOUND_OR_TEXT.match(codec)), None):
            lines = min(map(int, (info.get("resolution") or "0x0").strip('"').lower().split("x")))
            yield Offer(variant, picture, int(info.get("bandwidth") or 0), lines)


def _sound_offers(master: Playlist, group: str | None) -> Iterator[Offer[Entry]]:
    for entry in master.tags["media"]:
        if entry.get("type") == "AUDIO" and entry.get("group_id") == group:
            side, main = DESCRIPTION in entry.get("characteristics", ""), entry.get("default") == "YES"
            yield Offer(entry, language=entry.get("language"), title=entry.get("name"), main=main, side=side)


def _name(uri: str) -> str:
    """For the report, so without what may be a credential."""
    path = urlsplit(uri).path
    plain = [part for part in path.split("/") if not re.search(r"[=~]", part)]
    return printable("/".join(plain[-2:]))
