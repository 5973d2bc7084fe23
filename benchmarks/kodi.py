"""Plays a film with its EDL in Kodi under Xvfb, and counts the skipped frames that reach the screen."""

import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import ffmpeg

import fracas
from fracas.exports.formats import View, render
from fracas.timeline.gaps import Gap

SECONDS, RATE, BITS = 12, 20, 8
SKIP = Gap(start=4, end=8, reason="Marked.")
WIDTH, HEIGHT = 320, 240
DISPLAY, PORT = ":77", 19090
# Each frame shows its number as bars, above a grey band that tells it from Kodi's menus.
NUMBERED = f"geq=lum='if(gt(Y,H*.75),128,16+219*mod(floor(N/pow(2,floor({BITS}*X/W))),2))':cb=128:cr=128"
COPIES = {"a.mp4": [], "at_3.mkv": ["-output_ts_offset", 3], "b.ts": [], "at_600.ts": ["-output_ts_offset", 600]}
OFFLINE = """<settings version="2"><setting id="general.addonupdates">2</setting>
<setting id="services.zeroconf">false</setting><setting id="services.esallinterfaces">false</setting></settings>"""


def call(method: str, **params: object) -> object:
    with socket.create_connection(("127.0.0.1", PORT), timeout=30) as connection:
        connection.sendall(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        text = ""
        while True:
            text += connection.recv(2**16).decode()
            while text:
                message, end = json.JSONDecoder().raw_decode(text)
                if "id" in message:
                    return message["result"]
                text = text[end:]


def number_on(screen: Path) -> int | None:
    grey = np.frombuffer(screen.read_bytes()[-WIDTH * HEIGHT * 4 :], np.uint8).reshape(HEIGHT, WIDTH, 4)[..., 1]
    bars, band = grey[[HEIGHT // 2, HEIGHT * 7 // 8], WIDTH // BITS // 2 :: WIDTH // BITS].astype(int)
    is_film = (abs(band - 128) < 12).all() and (abs(bars - 128) > 100).all()
    return int((bars > 128) @ 2 ** np.arange(BITS)) if is_film else None


def watch(film: Path, screen: Path) -> set[int]:
    call("Player.Open", item={"file": str(film)})
    seen, until = set(), time.monotonic() + SECONDS + 4
    while time.monotonic() < until:
        seen.add(number_on(screen))
        time.sleep(0.01)
    return seen - {None}


def with_edl(film: Path, options: list) -> Path:
    source = f"color=s={WIDTH}x{HEIGHT}:r={RATE}:d={SECONDS},{NUMBERED}"
    ffmpeg("-f", "lavfi", "-i", source, "-c:v", "libx264", "-g", RATE, *options, film)
    report = fracas.analyze(film, "mm2013")
    report.gaps = [SKIP]
    for window in report.windows:
        window.score = 0
    film.with_suffix(".edl").write_text(render(report, View(format="edl")))
    return film


def main(folder: Path) -> None:
    films = [with_edl(folder / name, options) for name, options in COPIES.items()]
    (userdata := folder / ".kodi/userdata").mkdir(parents=True)
    (userdata / "guisettings.xml").write_text(OFFLINE)
    (userdata / "advancedsettings.xml").write_text(
        f"<advancedsettings><jsonrpc><tcpport>{PORT}</tcpport></jsonrpc></advancedsettings>"
    )
    screen = subprocess.Popen(["Xvfb", DISPLAY, "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder])
    time.sleep(2)
    kodi = subprocess.Popen(["kodi"], env=os.environ | {"HOME": str(folder), "DISPLAY": DISPLAY}, process_group=0)
    try:
        time.sleep(20)
        print("Kodi", call("Application.GetProperties", properties=["version"])["version"])
        for _ in range(5):  # questions about add-ons
            call("Input.Back")
            time.sleep(1)
        marked = set(range(int(SKIP.start * RATE), int(SKIP.end * RATE)))
        for film in films:
            seen = watch(film, folder / "Xvfb_screen0")
            before, after = sum(each < min(marked) for each in seen), sum(each > max(marked) for each in seen)
            print(
                f"{film.name}: {before} frames before the skip, {after} after it; marked ones: {sorted(seen & marked)}"
            )
    finally:
        os.killpg(kodi.pid, 9)
        screen.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
