"""PostgreSQL, where each run is first tried through both routes, on copies that hold its files' rows in tables."""

import json
import shutil
import subprocess
import uuid

from targets.postgresql import PSQL, Postgresql, psql

FILE_KEYS = ("files", "changed", "copies")
TABLES = "select format('%I.%I', schemaname, tablename) from pg_tables where schemaname !~ '^(pg_|information_)'"


def read_keys(file):
    """Reads what Project.write_yaml() wrote; a file that a test typed itself gives None."""
    try:
        return {
            key: json.loads(value) for key, value in (line.split(": ", 1) for line in file.read_text().splitlines())
        }
    except ValueError:
        return None


def write_keys(file, keys):
    file.write_text("".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()))


def succeeds(url, statement):
    return subprocess.run([*PSQL, url, "-c", statement], capture_output=True, check=False).returncode == 0


class Routes(Postgresql):
    name = "postgresql-routes"
    is_database = False
    thorough = False
    lacks = {
        "test_steps_at_the_source_run": "each copy would run those steps at the one source",
        "test_resume_loads_once": "each copy's run would be killed too",
    }

    def __init__(self, project):
        super().__init__(project)
        self.server, _, self.database = self.url.rpartition("/")
        self.taken = []

    def before_run(self, arguments):
        dated = arguments if "--at" in arguments else (*arguments, "--at", "2999-01-01")
        streamed, chosen = (self.try_route(route, dated) for route in ("stream", None))
        assert streamed == chosen

    def try_route(self, route, arguments):
        copy = f"test_{uuid.uuid4().hex}"
        if not succeeds(f"{self.server}/postgres", f"create database {copy} template {self.database}"):
            return None
        folder = self.project.folder.with_name(f"{self.project.folder.name}-{copy}")
        try:
            shutil.copytree(self.project.folder, folder, ignore=shutil.ignore_patterns(".davit"))
            settings = folder / "davit.yml"
            settings.write_text(settings.read_text().replace(self.url, f"{self.server}/{copy}"))
            return self.load_from_tables(folder, f"{self.server}/{copy}", route, arguments)
        finally:
            shutil.rmtree(folder)
            psql(f"{self.server}/postgres", f"drop database {copy} with (force)")

    def load_from_tables(self, folder, url, route, arguments):
        def davit(*words):
            return self.project.davit("-C", folder, *words, status=None)

        mappings = {file: read_keys(file) for file in sorted(folder.glob("mappings/*.yml"))}
        sources = [file.stem for file in folder.glob("sources/*.yml")]
        # Captured changes always stream, and a copy would take them from the source before the test's own run.
        if not all(keys and "changes" not in keys for keys in mappings.values()):
            return None
        for source in sources:
            keys = {"from": source, "to": f"dw.input.{source}", "load": "replace", "max_rejects": "100%"}
            write_keys(folder / f"mappings/input_{source}.yml", keys | {"allow_empty": True})
        if sources and davit("run", *(f"input_{source}" for source in sources)).status:
            return None
        for file in folder.glob("mappings/input_*.yml"):
            file.unlink()

        for file, keys in mappings.items():
            if keys.get("from") in sources:
                if isinstance(keys.get("key"), list):
                    succeeds(url, f"create unique index on input.{keys['from']} ({', '.join(keys['key'])})")
                keys = {key: value for key, value in keys.items() if key not in FILE_KEYS}
                keys["from"] = f"dw.input.{keys['from']}"
            write_keys(file, keys | ({"route": route} if route else {}))

        outcome = davit("run", "--json", *arguments)
        reports = outcome.json["mappings"] if outcome.status < 2 else []
        self.taken += [report["route"] for report in reports if not route]
        return {
            "status": outcome.status,
            "counts": [self.counts(report) for report in reports if report["status"] == "ok"],
            "rejects": [self.rejects(davit("rejects", report["name"], "--json")) for report in reports],
            "tables": {table: self.rows(url, table) for (table,) in psql(url, TABLES) if ".davit_" not in table},
        }

    @staticmethod
    def counts(report):
        counts = {key: value for key, value in report.items() if isinstance(value, int)}
        return counts | {"warnings": [text for text in report["warnings"] if "the check" in text]}

    @staticmethod
    def rejects(outcome):
        return sorted(json.dumps(reject, sort_keys=True) for reject in ([] if outcome.status else outcome.json))

    @staticmethod
    def rows(url, table):
        """Rows without a key are numbered in no particular order."""
        keyless = f"select not exists (select from pg_index where indrelid = '{table}'::regclass and indkey[0] > 1)"
        numbered = "- 'sk'" if psql(url, keyless) == [("t",)] else ""
        return sorted(psql(url, f"select to_jsonb(t.*) {numbered} from {table} t"))
