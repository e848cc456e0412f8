import pytest

from alertd.text.services import PRODUCTS, Service, product_of, unreached_in

SAMPLES = [(each.name, *sample) for each in PRODUCTS for sample in each.samples.items()]


@pytest.mark.parametrize(("product", "message", "address"), SAMPLES)
def test_a_sample_names_its_product_and_address(product, message, address):
    assert unreached_in(message) == Service(product, address)


@pytest.mark.parametrize(
    "message",
    [
        'psycopg.errors.UndefinedColumn: column "total" does not exist',
        "Read timed out after 30 s for order 12",
        'Traceback (most recent call last):\n  File "/srv/a.py", line 3, in pay\n'
        '    log("could not connect" + cart["total"])\nKeyError: \'total\'',
    ],
)
def test_a_bug_is_no_failure_to_reach(message):
    assert unreached_in(message) is None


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
