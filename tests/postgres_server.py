"""A throwaway PostgreSQL on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

HOW_TO_INSTALL = (
    "No PostgreSQL server was found. Install one with `apt-get install postgresql` (Debian, Ubuntu), "
    "`dnf install postgresql-server` (Fedora) or `brew install postgresql` (macOS), or put its pg_ctl on PATH."
)


def find_pg_ctl():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), key=lambda path: float(path.parts[-3]))
    found = shutil.which("pg_ctl") or (debian and debian[-1])
    if not found:
        raise SystemExit(HOW_TO_INSTALL)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def postgres_server(**settings):
    """Yield the port of a new server that trusts the user `postgres`."""
    pg_ctl, port = find_pg_ctl(), free_port()
    # The server refuses to run as root.
    account = "nobody" if os.geteuid() == 0 else None
    settings = {"port": port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off"} | settings
    with tempfile.TemporaryDirectory(prefix="dbt-gate-postgres-") as home:
        if account:
            shutil.chown(home, account)

        def pg(*arguments):
            subprocess.run([pg_ctl, "--silent", "--pgdata", "data", *arguments], cwd=home, user=account, check=True)

        pg("init", "--options", "--auth trust --username postgres --encoding UTF8 --no-sync")
        with Path(home, "data/postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        pg("start", "--wait", "--log", "server.log")
        try:
            yield port
        finally:
            pg("stop", "--mode", "immediate")
