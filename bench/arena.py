"""Where one round takes place: a project, its databases, the input files and the clock."""

import os
import subprocess
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shapes import Shape, pick

from project import PSQL, Project, psql

SERVER = os.environ["DAVIT_TEST_POSTGRES"]


@dataclass
class Heat:
    """The times of one round. Where Davit is held against itself, `peer` is its time for the other case."""

    peer: float
    davit: float
    peak_megabytes: float | None = None


@dataclass
class Workload:
    group: str
    name: str
    against: str
    goal: float | None  # The least that peer / davit should be.
    play: Callable[["Arena"], Heat]
    target: str = "postgresql"


class Arena:
    def __init__(self, folder: Path, inputs: Path, target: str, scale: float, verbose: bool) -> None:
        self.inputs, self.scale, self.verbose = inputs, scale, verbose
        self.databases: list[str] = []
        self.project = Project(folder, target, self.new_database)
        self.project.configure(connections={"hand": "duckdb:hand.duckdb"})
        self.peak_megabytes = 0.0
        self.input: Path | None = None

    def new_database(self) -> str:
        self.databases.append(f"bench_{uuid.uuid4().hex}")
        psql(SERVER, f"create database {self.databases[-1]}")
        return f"{SERVER.rpartition('/')[0]}/{self.databases[-1]}"

    def close(self) -> None:
        for name in self.databases:
            psql(SERVER, f"drop database {name} with (force)")

    def sql(self, script: str) -> None:
        psql(self.project.dw, script)

    def duckdb(self, script: str) -> str:
        """Runs SQL in plain DuckDB, the same library that Davit embeds, on a file of its own."""
        return self.project.davit("sql", "hand", script).out

    def shell(self, command: str) -> None:
        subprocess.run(
            ["bash", "-o", "pipefail", "-c", command], cwd=self.project.folder, check=True, stdout=subprocess.DEVNULL
        )

    def client(self, url: str | None = None) -> str:
        return " ".join([*PSQL, url or self.project.dw])

    def rows(self, shape: Shape) -> int:
        return int(shape.rows * self.scale)

    def file(self, name: str, query: str) -> Path:
        path = self.inputs / name.replace(" ", "-").replace(",", "")
        if not path.exists():
            self.duckdb(f"copy ({query}) to '{path}'")
        return path

    def first_day(self, shape: Shape, ending: str = "csv") -> Path:
        return self.file(f"{shape.name}-{shape.rows}.{ending}", shape.query(self.rows(shape)))

    def second_day(self, shape: Shape, percent: int) -> Path:
        """Unless nothing changes, it also has 0.5% new keys, and lacks 0.1% of the old ones."""
        if not percent:
            return self.first_day(shape)
        query = shape.query(int(self.rows(shape) * 1.005), f"{pick(90, 100)} < {percent}", f"{pick(91, 1000)} > 0")
        return self.file(f"{shape.name}-{shape.rows}-changed-{percent}.csv", query)

    def source(self, shape: Shape, path: Path) -> None:
        self.input = path
        self.project.source(path=str(path), columns=shape.types)

    def time(self, action: Callable[[], object]) -> float:
        """Starts from a server and a disk with nothing left to write, and with the input in the page cache."""
        if self.input and self.input.is_file():
            subprocess.run(["cat", self.input], stdout=subprocess.DEVNULL, check=True)
        psql(SERVER, "checkpoint")
        os.sync()
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    def time_davit(self, *arguments: str) -> float:
        def run() -> None:
            with self.project.start(*arguments, stdout=subprocess.DEVNULL, stderr=None) as process:
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                raise RuntimeError(f"davit {' '.join(arguments)} failed")
            self.peak_megabytes = usage.ru_maxrss * 1024 / 1e6

        seconds = self.time(run)
        if self.verbose and arguments[0] == "run":
            last = str(self.project.davit("runs", "--json").json[0]["run"])
            for statement in self.project.davit("runs", last, "--statements", "--json").json:
                if statement["seconds"] >= 0.005:
                    print(f"{statement['seconds']:12.3f} s  {statement['step']}")
        return seconds

    def expect_equal(self, one: str, other: str) -> None:
        """Compares two relations of the PostgreSQL target by count and checksum."""
        sums = [
            psql(self.project.dw, f"select count(*), sum(hashtext(r::text)) from {rows} r") for rows in (one, other)
        ]
        if sums[0] != sums[1] or sums[0][0][0] == "0":
            raise RuntimeError(f"{one} has {sums[0]}, but {other} has {sums[1]}")

    def expect_equal_in_duckdb(self, by_hand: str, by_davit: str, davits_connection: str = "dw") -> None:
        digest = "select count(*), sum(hash(r)) from {} r"
        theirs, ours = (
            self.duckdb(digest.format(by_hand)),
            self.project.davit("sql", davits_connection, digest.format(by_davit)).out,
        )
        if theirs.split()[-1] != ours.split()[-1]:
            raise RuntimeError(f"{by_hand} has {theirs}, but {by_davit} has {ours}")
