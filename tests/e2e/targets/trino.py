"""A schema of Iceberg tables on the cluster that scripts/with-trino has started."""

import base64
import json
import os
import re
import uuid
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from targets import Target

# From PostgreSQL's words, outside texts.
RESPELLINGS = {
    r"(\w+)::date": r"date(\1)",
    r"\btext\b|\bchar\(\d+\)": "varchar",
    r"\bsmallint\b": "int",
    r"\bnumeric\b": "decimal",
    r"\bdouble precision\b|\bfloat8\b": "double",
    r"\btimestamptz\b(?! $)": "timestamp(6) with time zone",
    r"\btimestamp\b(?! $| with|\()": "timestamp(6)",
    r"\bprimary key\b(?! \()": "not null",
    r", primary key \([^)]*\)": "",
}


def pages(statement, schema):
    """Runs one statement, and yields the server's answers."""
    place = urlsplit(os.environ["DAVIT_TEST_TRINO"])
    session = {"User": place.username, "Catalog": "iceberg", "Schema": schema, "Time-Zone": "UTC"}
    headers = {f"X-Trino-{name}": value for name, value in session.items()}
    headers["X-Trino-Client-Capabilities"] = "PARAMETRIC_DATETIME"
    request = Request(f"http://{place.hostname}:{place.port}/v1/statement", statement.encode(), headers)
    while request:
        with urlopen(request, timeout=300) as response:
            page = json.load(response)
        assert "error" not in page, f"{page['error']['message']}\n{statement}"
        yield page
        request = "nextUri" in page and Request(page["nextUri"], None, headers)


def trino(statement, schema="default"):
    """Returns the types of a statement's columns, and its rows as JSON has them."""
    types, rows = [], []
    for page in pages(statement, schema):
        types = [column["type"] for column in page.get("columns", [])] or types
        rows += page.get("data", [])
    return types, rows


def as_text(value, kind):
    if value is None:
        return None
    if kind == "boolean":
        return str(value).lower()
    if kind == "varbinary":
        return rf"\x{base64.b64decode(value).hex()}"
    if kind.startswith("time"):
        return re.sub(r"\.0+\b|(\.\d*?[1-9])0+\b", r"\1", value).replace(" UTC", "+00")
    if kind in {"real", "double"}:
        return str(value).removesuffix(".0")
    return str(value)


def typed(moment):
    return f"{'timestamp' if moment[1] else 'date'} {moment[0]}"


def statements(script):
    parts = re.split(r"('[^']*')", script)
    if "insert into" in script:
        parts[1::2] = [re.sub(r"^'\d{4}-\d\d-\d\d( [\d:.]+)?'$", typed, part) for part in parts[1::2]]
    for usual, own in (RESPELLINGS | {";": "\0"}).items():
        parts[::2] = [re.sub(usual, own, part) for part in parts[::2]]
    return [statement for statement in "".join(parts).split("\0") if statement.strip()]


class Trino(Target):
    name = "trino"
    on_request = True
    lacks = {
        "test_before_and_after|test_rows_that_before_puts|test_a_value_finds": "`before` and `after` are refused",
        "test_a_package_runs_its_loads_and_sql_and_nothing_else": "dry runs are refused",
        ".*placeholder": "`unmatched: infer` is refused",
        "test_a_surrogate_from_a_sequence": "Trino has no sequences",
        "test_columns_pair_by_name_in_a_table_made_by_hand": "Iceberg has no defaults or generated columns",
        "test_all_unpaired_columns|test_an_existing_target_has_its_own": "Iceberg has no defaults",
        "test_every_rule_gives_file|test_a_schema_arrives_with_its_keys": "Iceberg has no checks or keys",
        r"test_a_value_that_the_column_would_change.*(smallint|timestamp\(0)": "Iceberg makes such a column wider",
        "test_a_table_without_schema": "its schemas would be shared with other tests",
        ".*the_tables_constraints|.*that_another_key_holds|.*that_the_table_refused": "Iceberg has no constraints",
        "test_drift_widens_a_table_with_a_surrogate": "Iceberg has no unique index",
        "test_every_(postgresql|duckdb)_type|test_recycled_values_are_exact": "test_lake.py tries its types",
        "test_only_changed_rows_travel|test_the_flow_has_every_row": "Trino has no change filter",
        "test_steps_go_where|test_a_step_that_always_runs|test_an_ignored_error": "a load is one statement",
        "test_the_flow_is_unloaded_as|test_a_mapping_its_source_and_its_module": "its module has writes of its own",
        "test_a_whole_knowledge|test_truncating_the_target|.*has_ind_update": "ODI's modules have writes of their own",
        "test_the_options_of_every_module": "Trino cannot keep work tables",
    }

    def __init__(self, project):
        super().__init__(project)
        self.schema = f"test_{uuid.uuid4().hex}"
        trino(f"create schema {self.schema}")
        self.url = os.environ["DAVIT_TEST_TRINO"].replace("/iceberg?", f"/iceberg/{self.schema}?")

    def execute(self, script):
        for statement in statements(script):
            trino(statement, self.schema)

    def select(self, query):
        types, rows = trino(*statements(query), self.schema)
        return [list(map(as_text, row, types)) for row in rows]

    def drop(self):
        trino(f"drop schema {self.schema} cascade")
