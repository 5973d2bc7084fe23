"""Packs what an old release stores, once on each database."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from postgres import postgres_if


def write_archives(release, write):
    """`write(folder, database_url)` fills the folder, with the old release's server."""
    for kind in ("sqlite", "postgresql"):
        with tempfile.TemporaryDirectory() as scratch, postgres_if(kind) as postgres:
            write(Path(scratch), postgres.url if postgres else "")
            if postgres:
                subprocess.run(["pg_dump", "--no-owner", "--file", f"{scratch}/dump.sql", postgres.url], check=True)
            shutil.make_archive(str(Path(__file__).with_name(f"{release}-{kind}")), "zip", scratch)
