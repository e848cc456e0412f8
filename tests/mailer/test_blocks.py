import pytest

from alertd.mailer.sources.journal.blocks import Block

PYTHON = """\
Traceback (most recent call last):
  File "a.py", line 1, in <module>
    f()
KeyError: 'a'
During handling of the above exception, another exception occurred:
Traceback (most recent call last):
  File "a.py", line 3, in <module>
ValueError: b"""
PHP = """\
PHP Fatal error:  Uncaught Exception: a in /srv/a.php:3
Stack trace:
#0 /srv/a.php(5): f()
#1 {main}
  thrown in /srv/a.php on line 3"""
JAVA = """\
Exception in thread "main" java.lang.IllegalStateException: a
\tat Shop.main(Shop.java:5)
Caused by: java.io.IOException: b
\t... 1 more"""


def events(lines, pause=0.001):
    blocks = []
    for number, line in enumerate(lines):
        if blocks and (longer := blocks[-1].plus(line, number * pause)):
            blocks[-1] = longer
        else:
            blocks.append(Block("process.a", "", 3, number * pause, number * pause, line))
    return [block.text for block in blocks]


@pytest.mark.parametrize("trace", [PYTHON, f"ERROR:shop:It failed\n{PYTHON}", PHP, JAVA])
def test_a_stack_trace_is_one_event(trace):
    assert events(f"{trace}\n{trace}\nnext".splitlines()) == [trace, trace, "next"]


def test_a_pause_ends_an_event():
    assert events(["first", "  indented"], pause=1) == ["first", "  indented"]
