from contextlib import closing

import hypothesis
import pytest

from tests.support.apps import MariadbApp, PostgresApp, SqliteApp
from tests.support.bench import Bench
from tests.support.mail import MailServer
from tests.support.network import WebServer
from tests.support.servers import Mariadb, Postgres
from tests.support.site import Site

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    with closing(PostgresApp(postgres_server)) as app:
        yield app


@pytest.fixture
def own_postgres():
    """On a server that the test may stop."""
    with Postgres() as server, closing(PostgresApp(server)) as app:
        yield app


@pytest.fixture
def sqlite(tmp_path):
    (tmp_path / "app").mkdir()
    with closing(SqliteApp(tmp_path / "app" / "app.db")) as app:
        yield app


@pytest.fixture(scope="session")
def mariadb_server():
    with Mariadb() as server:
        yield server


@pytest.fixture
def mariadb(mariadb_server):
    with closing(MariadbApp(mariadb_server)) as app:
        yield app


@pytest.fixture
def own_mariadb():
    with Mariadb() as server, closing(MariadbApp(server)) as app:
        yield app


@pytest.fixture(params=["postgres", "mariadb", "sqlite"])
def app(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgres", "mariadb"])
def served(request):
    """On a server, where transactions run side by side."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def smtp():
    server = MailServer()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def site(tmp_path, smtp):
    with closing(Site(tmp_path, smtp.port)) as site:
        yield site


@pytest.fixture(params=["own", "shared"])
def either_store(request, site):
    if request.param == "shared":
        site.set("state", url=request.getfixturevalue("state_server").owner_url, host="one")


@pytest.fixture
def state_server(postgres_server):
    with closing(PostgresApp(postgres_server)) as app:
        yield app


@pytest.fixture
async def bench(site):
    bench = Bench(site)
    yield bench
    await bench.close()
