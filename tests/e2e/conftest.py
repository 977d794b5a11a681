import os
import uuid

import pytest

from project import Project, psql


@pytest.fixture
def new_database():
    """Makes empty PostgreSQL databases, on the server that scripts/with-postgres has started."""
    server = os.environ["DAVIT_TEST_POSTGRES"]
    names = []

    def make():
        names.append(f"test_{uuid.uuid4().hex}")
        psql(server, f"create database {names[-1]}")
        return f"{server.rpartition('/')[0]}/{names[-1]}"

    yield make
    for name in names:
        psql(server, f"drop database {name} with (force)")


@pytest.fixture(params=["postgresql", "duckdb"])
def project(request, tmp_path, new_database):
    """An empty project, once for each kind of target."""
    return Project(tmp_path, request.param, new_database)


@pytest.fixture
def on_postgres(tmp_path, new_database):
    return Project(tmp_path, "postgresql", new_database)


@pytest.fixture
def on_duckdb(tmp_path, new_database):
    return Project(tmp_path, "duckdb", new_database)
