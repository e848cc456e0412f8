import pytest

from alertd.levels import Level
from alertd.mailer.incidents import signs
from alertd.mailer.kinds.sightings import Noted
from alertd.model import KindCount, Sample
from alertd.text.services import PRODUCTS, Service, product_of, unreached_in
from alertd.text.whole_texts import entries_in

SAMPLES = [(each.name, *sample) for each in PRODUCTS for sample in each.samples.items()]


@pytest.mark.parametrize(("product", "message", "address"), SAMPLES)
def test_a_sample_names_its_product_and_address(product, message, address):
    assert unreached_in(message) == Service(product, address)


@pytest.mark.parametrize(
    "message",
    [
        'psycopg.errors.UndefinedColumn: column "total" does not exist',
        "FileNotFoundError: [Errno 2] No such file or directory: '/srv/archive/12.json'",
        "jinja2.exceptions.TemplateNotFound: orders/receipt.html",
        "RangeError: connectTimeout must be positive",
        "Read timed out after 30 s for order 12",
        "OAuthError: Unable to connect your Stripe account: invalid_grant",
        'Traceback (most recent call last):\n  File "/srv/a.py", line 3, in pay\n'
        '    log("could not connect" + cart["total"])\nKeyError: \'total\'',
    ],
)
def test_a_bug_is_no_failure_to_reach(message):
    assert unreached_in(message) is None


@pytest.mark.parametrize(
    ("message", "address"),
    [
        ("curl: (7) Failed to connect to 127.0.0.1 port 8000 after 0 ms", "127.0.0.1:8000"),
        ("cURL error 6: Could not resolve host: tax (see https://curl.se/errors.html)", "tax"),
        (
            "could not connect to server: Connection refused\n\tIs the server running on host "
            '"db" (10.0.0.5) and accepting\n\tTCP/IP connections on port 5433?',
            "db:5433",
        ),
    ],
)
def test_the_address_is_the_one_that_has_failed(message, address):
    assert unreached_in(message).address == address


@pytest.mark.parametrize(
    "message",
    [
        "upstream prematurely closed connection while reading response header from upstream",
        "psycopg2.InterfaceError: connection already closed",
    ],
)
def test_a_connection_that_has_ended_blames_no_service(message):
    assert unreached_in(message, upstream="127.0.0.1:8000") == Service()


def test_nginx_names_its_upstream_and_not_the_site():
    line = (
        "2026/03/09 07:30:05 [error] 7#7: *9 connect() failed (111: Connection refused) while "
        'connecting to upstream, client: 10.1.1.1, server: shop, request: "GET / HTTP/1.1", '
        'upstream: "http://127.0.0.1:8000/", host: "shop:8443"'
    )
    [entry] = entries_in(line)
    sample = Sample(entry.message, (*entry.codes, *entry.context))
    kind = KindCount("id", "file.nginx", "", "", Level.ERROR, count=1, sample=sample)
    assert signs.of_error(Noted(kind), ()).service == Service("", "127.0.0.1:8000")


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (("PostgreSQL", "127.0.0.1:5432"), ("PostgreSQL", "/run/postgresql/.s.PGSQL.5432"), True),
        (("PostgreSQL", "db:5432"), ("PostgreSQL", ""), True),
        (("MySQL", "db:3306"), ("", "db"), True),
        (("", "localhost:8000"), ("", "127.0.0.1:8000"), True),
        (("PostgreSQL", "db:5432"), ("PostgreSQL", "reports:5432"), False),
        (("PostgreSQL", "db:5432"), ("Redis", "db:6379"), False),
        (("", "localhost:8000"), ("", "localhost:8001"), False),
        (("", ""), ("", ""), False),
    ],
)
def test_which_services_are_one(one, other, is_same):
    assert Service(*one).is_same(Service(*other)) == is_same


def test_a_unit_is_known_by_its_name():
    units = ["postgresql@15-main.service", "php8.2-fpm.service", "shop.service"]
    assert list(map(product_of, units)) == ["PostgreSQL", "PHP-FPM", ""]
