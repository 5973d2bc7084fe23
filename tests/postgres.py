"""A throwaway PostgreSQL that a test may stop and start."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from servers import free_port


def find_pg_ctl():
    found = shutil.which("pg_ctl")
    return Path(found).resolve() if found else max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)


class Postgres:
    def __init__(self):
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="fracas-postgres"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.url = f"postgresql://fracas@127.0.0.1:{self.port}/postgres"
        self._control("initdb", "-o", "--username=fracas --auth=trust --no-sync --encoding=UTF8")
        self.start()

    def _control(self, *arguments, check=True):
        command = [find_pg_ctl(), "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        self._control("start", "-l", self.folder / "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}")

    def stop(self):
        self._control("stop", "-m", "immediate", check=False)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)
