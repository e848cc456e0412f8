"""Stopping a real database is one thread, which names the unit."""

from tests.support.site import toml
from tests.system.machine import sh

QUERY = "psql -h 127.0.0.1 -U nobody -w shop -c 'SELECT 1' 2>&1 | grep -A1 refused"


def test_a_stopped_database_is_one_thread(host):
    patient = {f"recipient.{name}": {"repeat_after": "1h"} for name in ("ops", "root", "dev")}
    host.configure(toml({"file.shop": {"path": "/srv/shop.log"}, **patient}), "zz")
    host.write("/srv/shop.log", "")
    host.apply(backup={"command": sh(f"! {QUERY}"), "schedule": "*:*:0/2"})
    host.run(f"""
        systemctl stop postgresql 'postgresql@*'
        for page in cart home search; do echo "ERROR $page: $({QUERY})" >>/srv/shop.log; done
        echo "ERROR KeyError: 'coupon'" >>/srv/shop.log
    """)
    first = host.await_mail("PostgreSQL (127.0.0.1:5432) is unreachable")
    assert "-main.service was stopped at" in first.text
    host.await_mail("KeyError")
    assert "incident: PostgreSQL" in host.run("alertd status", expect=1)
    host.run("systemctl start postgresql")
    over = host.await_mail("Cleared after", timeout=180)
    assert over.message["In-Reply-To"] == first.id
    assert len([mail for mail in host.mails() if "PostgreSQL" not in mail.subject]) == 1
    [incident] = host.json("alertd alerts --incidents")
    assert incident["events"]["file.shop"] == 3
    assert "PostgreSQL" in host.run("alertd status; alertd alerts").splitlines()[-1]
