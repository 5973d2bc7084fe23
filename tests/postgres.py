"""A throwaway PostgreSQL that a test may stop and start."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg

from servers import eventually, free_port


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

    def execute(self, *statements):
        with psycopg.connect(self.url, autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    @contextmanager
    def pooled(self, program):
        """Yields its URL behind PgBouncer in transaction mode, which takes its connections to the server in turn."""
        port, config = free_port(), self.folder / "pgbouncer.ini"
        (self.folder / "users").write_text('"fracas" ""')
        options = {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "trust"}
        options |= {"auth_file": "users", "pool_mode": "transaction", "server_round_robin": 1}
        lines = "".join(f"{name} = {value}\n" for name, value in options.items())
        config.write_text(f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\n{lines}")
        with subprocess.Popen([program, "--quiet", config], user=self.user, cwd=self.folder) as process:
            try:
                eventually(lambda: any(each.laddr.port == port for each in psutil.net_connections("tcp")))
                yield self.url.replace(str(self.port), str(port))
            finally:
                process.kill()

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


@contextmanager
def postgres_if(database):
    """Yields a server if `database` is "postgresql", and None for SQLite."""
    server = Postgres() if database == "postgresql" else None
    try:
        yield server
    finally:
        if server:
            server.remove()
