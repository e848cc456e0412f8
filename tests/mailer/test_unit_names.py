"""A unit's name is never a value, but the number that systemd gives to one run of a unit is."""

from itertools import combinations

import pytest

from alertd.mailer.kinds import grouping
from alertd.systemd.naming import without_serial

UNITS = [
    "worker@bakery.service",
    "worker@florist.service",
    "worker@1.service",
    "worker@2.service",
    "php8.2-fpm.service",
    "php8.4-fpm.service",
    "postgresql@15-main.service",
    "postgresql@17-main.service",
    "backup-2025.timer",
    "backup-2026.timer",
]
RUNS = [
    ("sshd@0-10.0.0.1:22-203.0.113.9:51234.service", "sshd@71-10.0.0.1:22-203.0.113.4:40.service"),
    ("systemd-coredump@0-4711-0.service", "systemd-coredump@12-90210-0.service"),
    ("run-u7.service", "run-u120.service"),
    ("run-p811-i1111.service", "run-p9-i10.service"),
    ("session-4.scope", "session-c12.scope"),
    (f"docker-{'a1' * 32}.scope", f"docker-{'0f' * 32}.scope"),
]


def test_names_stay():
    assert list(map(without_serial, UNITS)) == UNITS


def test_in_a_message_too():
    shapes = (grouping.shape(f"{unit}: Failed with result 'signal'.") for unit in UNITS)
    assert all(one != other for one, other in combinations(shapes, 2))


@pytest.mark.parametrize(("one", "other"), RUNS)
def test_runs_of_one_unit_are_alike(one, other):
    assert without_serial(one) == without_serial(other)
    assert grouping.shape(f"{one} failed") == grouping.shape(f"{other} failed")
