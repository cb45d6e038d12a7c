"""A throwaway PostgreSQL on loopback, for the tests and the benchmark. Run as a script, it installs a missing server and pooler."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

NO_SERVER = "No PostgreSQL server was found. Install one, or put its pg_ctl on PATH."
NO_POOLER = "PgBouncer was not found. Install it, or put it on PATH."
#: For each package manager: whether it needs root, its commands, and its name for the server.
INSTALLERS = {
    "apt-get": (True, ["apt-get update -qq", "env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq {}"], "postgresql"),
    "dnf": (True, ["dnf install -y -q {}"], "postgresql-server"),
    "brew": (False, ["brew install --quiet {}"], "postgresql@17"),
}
#: Where those put a server that is not on PATH.
PLACES = ("usr/lib/postgresql/*", "opt/homebrew/opt/postgresql@*", "usr/local/opt/postgresql@*")


def find_pg_ctl():
    """The one on PATH, else the newest that is installed, else None."""
    installed = [path for place in PLACES for path in Path("/").glob(f"{place}/bin/pg_ctl")]
    return shutil.which("pg_ctl") or max(installed, key=lambda path: float(path.parts[-3].split("@")[-1]), default=None)


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def install(package=None):
    """Try to, without asking for a password. By default the server."""
    manager = next(filter(shutil.which, INSTALLERS), None)
    if manager is None:
        return
    needs_root, commands, server = INSTALLERS[manager]
    sudo = ["sudo", "--non-interactive"] if needs_root and os.geteuid() != 0 else []
    if sudo and not shutil.which("sudo"):
        return
    print(f"Installing {package or server} with {manager}.", flush=True)
    for command in commands:
        subprocess.run(
            [*sudo, *command.format(package or server).split()], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def postgres_server(**settings):
    """Yield the port of a new server that trusts the user `postgres`."""
    pg_ctl, port = find_pg_ctl(), free_port()
    if pg_ctl is None:
        raise SystemExit(NO_SERVER)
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


@contextmanager
def pooler(server_port):
    """Yield the port of a PgBouncer in transaction mode. All its clients of a database share one server connection."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="dbt-gate-pgbouncer-") as home:
        Path(home).chmod(0o755)
        Path(home, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server_port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 1\nignore_startup_parameters = options\n"
        )
        account = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([find_pgbouncer(), "--quiet", "pgbouncer.ini"], cwd=home, user=account) as process:
            try:
                while process.poll() is None:
                    with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.02)
                yield port
            finally:
                process.terminate()


if __name__ == "__main__":
    if not find_pg_ctl():
        install()
    if not find_pgbouncer():
        install("pgbouncer")
