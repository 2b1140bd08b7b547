"""Real `crowdval serve` processes and real PostgreSQL databases, for tests and benchmarks."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from sqlalchemy import create_engine, make_url

from crowdval.assembly.loading import load_study
from crowdval.assembly.new_study import write_default_settings
from crowdval.simulation.server import free_port, wait_for_page
from crowdval.store.opening import URL_VARIABLE
from crowdval.study import Item
from crowdval.study.items import write_items
from crowdval.tasks import task_of

POSTGRES_VARIABLE = "CROWDVAL_TEST_POSTGRES_URL"
THEMES = ("abortion", "gun", "healthcare", "immigration", "welfare", "women")
NINETY_ITEMS = [Item("gun", f"word {n}") for n in range(90)]  # for a target of 30 ratings


def unavailable(reason):
    """Skip the test on a developer's machine. In CI, where nothing may be missing, fail it."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and this test may not skip in CI")
    pytest.skip(reason)


def find_program(*names):
    """Return the path of the first of these programs on PATH, or skip."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or unavailable(f"{names[0]} is not on PATH")


def write_study(folder, items=90, **settings):
    """Make a study of so many numbered items. Keywords replace lines of the default study.toml."""
    folder.mkdir(parents=True, exist_ok=True)
    groups = ("neighborhood", "liberal", "conservative")
    write_items(
        folder / "items.csv",
        [Item(THEMES[n // 3 % 6], f"word {n}", groups[n % 3]) for n in range(items)],
    )
    path = folder / "study.toml"
    write_default_settings(path, NINETY_ITEMS)
    text = path.read_text(encoding="utf-8")
    for key, value in settings.items():
        written = f'"{value}"' if isinstance(value, str) else str(value).lower()
        text, found = re.subn(rf"(?m)^{key} = .*$", f"{key} = {written}", text, count=1)
        assert found, f"study.toml has no {key}"
    path.write_text(text, encoding="utf-8")
    return load_study(folder)


class Server:
    """`crowdval serve` on loopback, running inside a `with` block.

    `url` has no trailing slash, nor the study's path prefix. Without `database_url` it uses
    SQLite, whatever the environment says. It can be killed, and started again on the same port.
    """

    def __init__(self, folder, *, workers=1, database_url=None, simulated=False, port=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._command = [sys.executable, "-m", "crowdval", "serve", "--study", str(folder)]
        self._command += ["--port", str(self.port), "--workers", str(workers)]
        self._command += ["--simulated"] * simulated
        self._environment = os.environ | {URL_VARIABLE: database_url or ""}
        self._log = None
        self._process = None

    def __enter__(self):
        descriptor, name = tempfile.mkstemp(prefix="crowdval-server-")
        os.close(descriptor)
        self._log = Path(name)
        try:
            self.start()
        except BaseException as error:
            error.add_note(self.log())
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.unlink()

    def start(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=subprocess.STDOUT
            )
        wait_for_page(self._process, f"{self.url}/health")

    def processes(self):
        """The server and its workers."""
        return process_tree(self._process)

    def kill(self):
        """`kill -9` the server and its workers."""
        kill_tree(self._process)

    def log(self):
        """Everything that it has printed."""
        return self._log.read_text(encoding="utf-8")


def process_tree(process):
    if process is None or process.poll() is not None:
        return []
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(processes):
    """User and system time used so far."""
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def kill_tree(process):
    """Kill a child process and its descendants, and wait until none holds a port or a file."""
    tree = process_tree(process)
    for member in tree:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    for member in tree:
        with suppress(psutil.NoSuchProcess):
            while member.status() != psutil.STATUS_ZOMBIE or member.num_threads() > 1:
                time.sleep(0.005)
    if process:
        process.wait()


def run_sql(url, *statements):
    """Run statements on PostgreSQL, outside any transaction."""
    address = make_url(url).set(drivername="postgresql+psycopg")
    engine = create_engine(address, isolation_level="AUTOCOMMIT")
    try:
        with engine.connect() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)
    finally:
        engine.dispose()


@contextmanager
def postgres_database():
    """Yield the URL of a new, empty database on the test server, or skip."""
    server = os.environ.get(POSTGRES_VARIABLE)
    if not server:
        unavailable(f"{POSTGRES_VARIABLE} names no PostgreSQL server (source .ci/services)")
    name = f"crowdval_test_{secrets.token_hex(6)}"
    run_sql(server, f"CREATE DATABASE {name}")
    try:
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        run_sql(server, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def postgres_outage(url):
    """Drop and refuse every connection to one database from `postgres_database`."""
    server, name = os.environ[POSTGRES_VARIABLE], make_url(url).database
    run_sql(
        server,
        f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'",
    )
    try:
        yield
    finally:
        run_sql(server, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@contextmanager
def pgbouncer(url):
    """Yield the URL of a database through PgBouncer in transaction mode, as managed hosts offer."""
    target, port = make_url(url), free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder) / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\n{target.database} = host={target.host} port={target.port} "
            f"user={target.username} password={target.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n",
            encoding="utf-8",
        )
        command = [find_program("pgbouncer"), "--quiet", settings]
        if os.geteuid() == 0:  # It refuses to run as root.
            command += ["--user", "nobody"]
        process = subprocess.Popen(command)
        try:
            while True:
                assert process.poll() is None, "PgBouncer did not start"
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield target.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
        finally:
            kill_tree(process)


def stored_ratings(records):
    """Every row of the answers table, of usable raters or not."""
    return list(task_of(records.study).answer_rows(records.answered_pages(records.raters())))
