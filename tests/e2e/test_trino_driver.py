"""Trino's driver against a real cluster: logins, faults on the way there, staging, and Trino as a source."""

import base64
import contextlib
import hmac
import http.server
import json
import os
import pty
import re
import select
import signal
import termios
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import seaweed
from servers import LOOPBACK
from targets.trino import trino

pytestmark = pytest.mark.skipif("DAVIT_TEST_TRINO" not in os.environ, reason="it needs scripts/with-trino")

URL = os.environ.get("DAVIT_TEST_TRINO", "")
TLS = os.environ.get("DAVIT_TEST_TRINO_TLS", "")
HOME = Path(os.environ.get("DAVIT_TEST_TRINO_HOME", ""))
TRUST = f"ca_file={HOME}/certificate.pem"
PASSWORD = "harbour-crane"


def token(subject, key=None):
    def encode(part):
        return base64.urlsafe_b64encode(part).rstrip(b"=")

    signed = b".".join(encode(json.dumps(part).encode()) for part in ({"alg": "HS256"}, {"sub": subject}))
    key = key or base64.b64decode((HOME / "token.key").read_text())
    return (signed + b"." + encode(hmac.digest(key, signed, "sha256"))).decode()


def ask(project, connection, query="select current_user as v", status=0):
    project.configure(connections={"lake": connection})
    return project.davit("sql", "lake", query, "--json", status=status)


def test_a_password_or_token_logs_in_over_tls(on_duckdb):
    assert ask(on_duckdb, {"url": f"trino://davit@{TLS}?{TRUST}", "password": PASSWORD}).json == [{"v": "davit"}]
    by_token = {"url": f"trino://{TLS}?login=token&{TRUST}", "password": token("nightly")}
    assert ask(on_duckdb, by_token).json == [{"v": "nightly"}]


@pytest.mark.parametrize(
    ("url", "password", "words"),
    [
        (f"trino://davit@{TLS}?{TRUST}", "not-the-one", "HTTP 401"),
        (f"trino://{TLS}?login=token&{TRUST}", token("davit", b"k" * 48), "HTTP 401"),
        (f"trino://davit@{TLS}", PASSWORD, "ca_file"),
        (URL, PASSWORD, "only over TLS"),
    ],
    ids=["password", "token", "authority", "plain"],
)
def test_a_login_that_is_wrong_or_unsafe_fails(on_duckdb, url, password, words):
    message = ask(on_duckdb, {"url": url, "password": password}, status=1).err
    assert words in message
    assert password not in message


class Relay(http.server.BaseHTTPRequestHandler):
    """Passes requests on to the coordinator, whose answers name the coordinator itself for the next page."""

    def log_message(self, *_):
        pass

    def pass_on(self):
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        return seaweed.exchange(urlsplit(URL).port, self.command, self.path, self.body, headers)

    def serve(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, headers, body = self.server.meddle(self)
        with contextlib.suppress(OSError):
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_DELETE = serve


@contextlib.contextmanager
def relayed(url, meddle):
    with http.server.ThreadingHTTPServer((LOOPBACK, 0), Relay) as server:
        server.meddle = meddle
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield url.replace(f":{urlsplit(url).port}/", f":{server.server_port}/", 1)
        finally:
            server.shutdown()


def test_a_statement_runs_once_though_every_first_answer_is_lost(new_project):
    lake = new_project("trino")
    faults, seen, last = [502, 503, 504, 429, "cut"], set(), {}

    def meddle(request):
        answer = request.pass_on()
        key = (request.command, request.path, request.body)
        if key in seen or request.command == "DELETE":
            last[request.command] = answer[2]
            return answer
        seen.add(key)
        fault = faults[len(seen) % len(faults)]
        if fault == "cut":
            return 200, {"Content-Length": len(answer[2])}, answer[2][:20]
        return fault, {"Retry-After": 1} if fault == 429 and len(seen) < 5 else {}, b""

    with relayed(lake.dw, meddle) as url:
        ask(lake, url, "create table t as select 1 as v; insert into t values 2")
    assert lake.rows("select v from t") == ["1", "2"]
    assert len(seen) > len(faults)
    assert b"nextUri" not in last["GET"], "the last page did not come by way of the relay"


@pytest.mark.parametrize("catalog", ["iceberg", "memory"])
def test_only_a_work_table_is_made_without_counting_distinct_values(new_project, catalog):
    """The memory connector has no such property."""
    lake = new_project("trino")
    lake.configure(
        connections={"dw": {"url": lake.dw} | ({"work_schema": "memory.default"} if catalog == "memory" else {})}
    )
    script = "create temp table davit_w as select 7 as v; create table t as table davit_w; show stats for davit_w"
    assert lake.davit("sql", "dw", script, "--json").json[0]["distinct_values_count"] is None
    assert lake.rows("show stats for t")[0].split("|")[:3] == ["v", "~", "1"]


def test_a_wait_beyond_the_timeout_is_not_begun(on_duckdb):
    asked = []

    def meddle(request):
        asked.append(request.path)
        return 429, {"Retry-After": 3600}, b"Slow down"

    with relayed(URL, meddle) as url:
        assert "HTTP 429: Slow down" in ask(on_duckdb, url, status=1).err
    assert asked == ["/v1/statement"]


def test_another_catalog_s_table_is_a_source_and_the_log_names_its_query(on_duckdb):
    on_duckdb.configure(connections={"lake": URL})
    on_duckdb.mapping(
        sql='select o_orderkey, o_totalprice from lake."tpch.tiny".orders where o_orderkey > 100', load="append"
    )
    on_duckdb.run()
    _, expected = trino("select count(*), sum(o_totalprice) from tpch.tiny.orders where o_orderkey > 100")
    assert on_duckdb.rows("select count(*), sum(o_totalprice) from t") == ["{}|{}".format(*expected[0])]
    outputs = [row["output"] or "" for row in on_duckdb.davit("runs", "1", "--statements", "--json").json]
    assert re.search(r"finished, (\d+) of \1 splits, 15000 rows, .+, query \d+_\d+_\w+", "\n".join(outputs))


def test_an_ordered_query_keeps_its_order_without_a_warning(on_duckdb):
    outcome = on_duckdb.davit("sql", URL, "select r_regionkey as n from tpch.tiny.region order by 1 desc")
    assert (outcome.out.split(), outcome.err) == (["n", "4", "3", "2", "1", "0"], "")


def test_the_progress_line_shows_a_query_that_an_interrupt_then_cancels(on_duckdb):
    on_duckdb.configure(connections={"lake": URL})
    on_duckdb.mapping(engine="lake", sql="select max(l_comment) as v from tpch.sf100000.lineitem", load="append")
    on_duckdb.env["TERM"] = "xterm"
    screen, terminal = pty.openpty()
    shown, pattern = b"", rb"t: running, \d+ of \d+ splits, [1-9]\d* rows, [^,]+, query (\d+_\d+_\d+_\w{5})"
    termios.tcsetwinsize(terminal, (24, 200))
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, screen)
        process = stack.enter_context(on_duckdb.start("run", stderr=terminal))
        stack.callback(process.kill)
        os.close(terminal)
        deadline = time.monotonic() + seaweed.PATIENCE
        while not (found := re.search(pattern, shown)):
            assert select.select([screen], [], [], max(deadline - time.monotonic(), 0))[0], shown
            assert time.monotonic() < deadline, shown
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(seaweed.PATIENCE) != 0
    outcome = f"select error_code from system.runtime.queries where query_id = '{found[1].decode()}'"
    assert trino(outcome)[1] == [["USER_CANCELED"]]


@pytest.fixture
def bucket(tmp_path_factory):
    """A bucket that the catalog hive can read."""
    with seaweed.seaweedfs(tmp_path_factory.mktemp("seaweed")) as storage:
        made = storage.new_bucket()
        login = {"endpoint": storage.endpoint, "accessKey": storage.access_key, "secretKey": storage.secret_key}
        (HOME / "buckets.json").write_text(json.dumps({"mappings": [{"prefix": f"{made.url}/"} | login]}))
        yield made


def test_rows_are_staged_in_a_bucket_and_a_killed_run_s_are_cleared_away(new_project, bucket):
    lake, storage, schema = new_project("trino"), bucket.storage, f"hive.{bucket.name}"
    trino(f"create schema {schema}")
    url = f"{lake.dw.partition('?')[0]}?staging={bucket.url}/in&staging_schema={schema}"
    store = {"url": bucket.url, "endpoint": storage.endpoint, "region": seaweed.REGION}
    store |= {"access_key": storage.access_key, "secret_key": storage.secret_key}
    living = f"in/davit_tmp_{int(time.time())}_000000000000_1_0000abcd/0.parquet"
    bucket.put(living)
    bucket.put("in/davit_tmp_1000000000_000000000000_1_0000abcd/0.parquet")
    lake.source()
    lake.mapping(load="append")
    lake.write("src.csv", "id,name\n1,a\n2,b\n")

    def kill_once_staged(request):
        if b'select count(*) from "hive"' in request.body:
            process.kill()
            process.wait()
        return request.pass_on()

    with relayed(url, kill_once_staged) as relay:
        lake.configure(connections={"dw": relay, "store": store})
        process = lake.start("run")
        _, message = process.communicate()
    assert process.returncode == -signal.SIGKILL, message
    assert len(bucket.keys()) == 2
    assert len(trino(f"show tables from {schema}")[1]) == 1

    lake.configure(connections={"dw": url})
    assert lake.run() == {"read": 2, "inserted": 2}
    assert lake.rows("select id, name from t") == ["1|a", "2|b"]
    assert bucket.keys() == [living]
    assert trino(f"show tables from {schema}")[1] == []
