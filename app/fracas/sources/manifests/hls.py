"""HLS playlists, as RFC 8216 describes them."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import m3u8

from fracas.errors import EncryptedError, LiveStreamError, ManifestError, NotThereError
from fracas.files import printable
from fracas.media.adaptive.ladder import Key, Part, Period, Segment
from fracas.sources.addresses import resolve
from fracas.sources.manifests.limits import ENCRYPTED, LIVE_REMEDY, check_manifest_size, check_segment_count, unzipped
from fracas.sources.manifests.presentation import Offer, Rendition

if TYPE_CHECKING:
    from fracas.sources.fetcher import Fetcher

SOUND = re.compile(r"(?i)mp4a|[ae]c-[34]|flac|alac|opus|dts|mh[am]|mp3|iamf")
TEXT = re.compile(r"(?i)wvtt|stpp")
DRM_KEY = re.compile(r'(?m)^#EXT-X-KEY:.*KEYFORMAT="(?!identity").*')
PROJECTION = re.compile(r"PROJ-(?!RECT)")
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
        if any(not DRM_KEY.match(line) for line in re.findall(r"(?m)^#EXT-X-KEY:.*METHOD=AES-128.*", text)):
            text = DRM_KEY.sub("", text)  # the same key again, for other players
        self._address_lines = sum(line.strip()[:1] not in ("", "#") for line in text.splitlines())
        self.tags: Entry = m3u8.parse(text)

    def _definitions(self, text: str, master: "Playlist | None") -> Iterator[tuple[str, str]]:
        for line in re.findall(r"(?m)^#EXT-X-DEFINE:(.*)", text):
            given = dict(re.findall(r'([A-Z]+)="([^"]*)"', line))
            if name := given.get("IMPORT"):
                yield name, (master.variables if master else {})[name]
            elif name := given.get("QUERYPARAM"):
                yield name, dict(parse_qsl(urlsplit(self.address).query.replace("+", "%2B")))[name]
            else:
                yield given["NAME"], given["VALUE"]

    def references(self) -> Iterator[str]:
        """Every address in it."""
        entries = [each for kind in ("playlists", "iframe_playlists", "media", "segments") for each in self.tags[kind]]
        entries += [each["init_section"] for each in self.tags["segments"] if each.get("init_section")]
        return (resolve(self.address, each["uri"]) for each in entries if each.get("uri"))

    def periods(self, name: str) -> list[Period]:
        """From each discontinuity to the next."""
        self._check_media()
        runs: list[list[Segment]] = []
        end = 0  # of the range before
        for number, entry in enumerate(self.tags["segments"], int(self.tags["media_sequence"] or 0)):
            if not runs or entry.get("discontinuity"):
                runs.append([])
            part, header = self._part(entry, end) if entry.get("uri") else None, entry.get("init_section")
            if not 0 <= entry["duration"] < 1e9:
                raise ValueError("a segment's length")
            runs[-1].append(
                Segment(
                    entry["duration"],
                    None if entry.get("gap_tag") else part,
                    header and self._part(header, 0),
                    self._key(entry.get("key"), number),
                )
            )
            end = part.first + (part.size or 0) if part else end
        return [Period(name, run) for run in runs]

    def _key(self, key: Entry | None, number: int) -> Key | None:
        """Without an IV of its own, a segment's is its number."""
        if not key or key.get("method") == "NONE":
            return None
        if key.get("method") != "AES-128" or key.get("keyformat", "identity") != "identity":
            raise EncryptedError(ENCRYPTED)
        inline = re.fullmatch(r"(?i)data:[^,]*;base64,(.*)", key["uri"])
        iv = (int(key["iv"], 16) if key.get("iv") else number).to_bytes(16)
        return Key(b64decode(inline[1]) if inline else Part(resolve(self.address, key["uri"])), iv)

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


def parse(content: bytes, address: str, fetcher: "Fetcher") -> list[Offer]:
    master = Playlist(content, address)
    if not master.tags["is_variant"]:
        return [Offer([Rendition(partial(master.periods, _name(address).rpartition("/")[2]))])]

    @cache
    def periods(uri: str) -> list[Period]:
        try:
            fetched, final_address = fetcher.playlist(resolve(address, uri))
        except NotThereError as error:
            raise ManifestError(f"The playlist {_name(uri)} cannot be read: {error.cause}.") from None
        return Playlist(unzipped(fetched), final_address, master).periods(_name(uri))

    return [Offer(list(_pictures(master, periods)), list(_sounds(master, periods)))]


def _codecs(variant: Entry) -> list[str]:
    return [codec.strip() for codec in (variant["stream_info"].get("codecs") or "").split(",")]


def _pictures(master: Playlist, periods: Callable[[str], list[Period]]) -> Iterator[Rendition]:
    """The variants, and then the angles of each group, but for the one that its variants show."""
    by_group: dict[str | None, Rendition] = {}
    angles = [each for each in master.tags["media"] if each.get("type") == "VIDEO"]
    shown = {each["stream_info"].get("video"): each["uri"] for each in reversed(master.tags["playlists"])}
    for variant in master.tags["playlists"]:
        info, codecs = variant["stream_info"], _codecs(variant)
        if pictures := [codec for codec in codecs if not SOUND.match(codec) and not TEXT.match(codec)]:
            by_group[info.get("video")] = Rendition(
                partial(periods, variant["uri"]),
                codecs=pictures[0],
                bandwidth=int(info.get("bandwidth") or 0),
                lines=min(map(int, (info.get("resolution") or "0x0").strip('"').lower().split("x"))),
                spherical=bool(PROJECTION.search(info.get("req_video_layout") or "")),
                sound_group=info.get("audio"),
                sound_codecs=tuple(filter(SOUND.match, codecs)),
            )
            yield by_group[info.get("video")]
    for angle in angles:
        if angle.get("uri") and (group := angle.get("group_id")) in by_group and angle["uri"] != shown[group]:
            yield replace(
                by_group[group], periods=partial(periods, angle["uri"]), side=True, view=angle.get("name", "")
            )


def _sounds(master: Playlist, periods: Callable[[str], list[Period]]) -> Iterator[Rendition]:
    codecs = {each["stream_info"].get("audio"): filter(SOUND.match, _codecs(each)) for each in master.tags["playlists"]}
    named = {group: ",".join(own) for group, own in codecs.items()}
    for entry in master.tags["media"]:
        if entry.get("type") == "AUDIO" and entry.get("group_id") in named:
            yield Rendition(
                partial(periods, entry.get("uri", "")),
                codecs=named[entry.get("group_id")],
                language=entry.get("language"),
                title=entry.get("name"),
                main=entry.get("default") == "YES",
                side=DESCRIPTION in entry.get("characteristics", ""),
                sound_group=entry.get("group_id"),
                is_muxed=not entry.get("uri"),
            )


def _name(uri: str) -> str:
    """For the report, so without what may be a credential."""
    path = urlsplit(uri).path
    plain = [part for part in path.split("/") if not re.search(r"[=~]", part)]
    return printable("/".join(plain[-2:]))
