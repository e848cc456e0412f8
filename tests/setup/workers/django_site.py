"""A Django site that runs one job that succeeds and one that fails, and prints the latter's id.

Its arguments are the library and the database's URL.
"""

import multiprocessing
import os
import queue
import sys
import threading
import time
from urllib.parse import urlsplit

import django
from django.conf import settings
from django.core.management import call_command

LIBRARY, URL = sys.argv[1], urlsplit(sys.argv[2])
APPS = {
    "celery": "django_celery_results",
    "celery-pickle": "django_celery_results",
    "tasks": "django_tasks_db",
    "q2": "django_q",
    "apscheduler": "django_apscheduler",
}
CARD = "private"


def charge(card, declined):
    if declined:
        raise ValueError("Card declined")
    return f"Charged a {card} card"


def celery(serializer="json"):
    from celery import Celery
    from celery.contrib.testing.worker import start_worker

    app = Celery(broker="memory://", backend="django_celery_results.backends:DatabaseBackend")
    app.conf.update(
        result_extended=True,
        result_serializer=serializer,
        accept_content=["json", "pickle"],
        broker_transport_options={"polling_interval": 0.05},
    )
    task = app.task(name="shop.charge")(charge)
    with start_worker(app, perform_ping_check=False):
        for declined in (False, True):
            result = task.delay(CARD, declined)
            while not result.ready():
                time.sleep(0.05)
        print(result.id, flush=True)
        os._exit(0)  # the worker's thread takes seconds to stop


def tasks():
    from django_tasks import task

    global charge
    charge = task(charge)
    *_, result = (charge.enqueue(CARD, declined) for declined in (False, True))
    call_command("db_worker", "--batch", "--no-startup-delay", "--no-reload", verbosity=0)
    return result.id


def q2():
    from django_q.monitor import monitor
    from django_q.pusher import pusher
    from django_q.tasks import async_task
    from django_q.worker import worker

    # The three parts of a cluster, in turn and in this process.
    waiting, results, only_once = queue.Queue(), queue.Queue(), threading.Event()
    only_once.set()
    for declined in (False, True):
        job = async_task("__main__.charge", CARD, declined)
        pusher(waiting, only_once)
    waiting.put("STOP")
    worker(waiting, results, multiprocessing.Value("f", -1))
    results.put("STOP")
    monitor(results)
    return job


def apscheduler():
    from apscheduler import events
    from apscheduler.schedulers.background import BackgroundScheduler
    from django.utils.timezone import now
    from django_apscheduler.jobstores import DjangoJobStore

    scheduler, ended = (
        BackgroundScheduler(jobstores={"default": DjangoJobStore()}),
        threading.Semaphore(0),
    )
    scheduler.start()
    scheduler.add_listener(
        lambda _: ended.release(), events.EVENT_JOB_EXECUTED | events.EVENT_JOB_ERROR
    )
    for name, declined in (("shop.refund", False), ("shop.charge", True)):
        when = {"days": 1, "next_run_time": now(), "misfire_grace_time": None}
        scheduler.add_job(
            charge, "interval", (CARD, declined), id=name, replace_existing=True, **when
        )
        ended.acquire()
    scheduler.shutdown()
    return name


if __name__ == "__main__":
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": URL.path}
    if URL.scheme == "postgresql":
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": URL.path[1:]}
        database |= {"HOST": URL.hostname, "PORT": URL.port, "USER": URL.username}
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # they would overrule the broker below
    settings.configure(
        SECRET_KEY="test",
        TIME_ZONE="UTC",
        INSTALLED_APPS=[APPS[LIBRARY]],
        DATABASES={"default": database},
        TASKS={"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}},
        Q_CLUSTER={"orm": "default", "workers": 1, "timeout": 30, "ack_failures": True},
    )
    django.setup()
    call_command("migrate", verbosity=0)
    name, *options = LIBRARY.split("-")
    print(globals()[name](*options))
