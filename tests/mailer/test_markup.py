"""In a chat that takes markup, text arrives as written, and a trace as code."""

import html
import json
import re
from urllib.parse import parse_qs

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from alertd.levels import Level
from alertd.mailer.delivery import channels, markup, routing
from alertd.mailer.delivery.render import mime
from alertd.model import KindCount, Sample, SourceName

COMMONMARK = MarkdownIt().enable(["strikethrough", "table"])
TITLE = "No 2 * 3 * 4 in __init__.py for [you](http://example.com) & @all"
TRACE = '#0 File "/srv/__init__.py", in <module>\n```\n</pre>*args, **kwargs'
# Each service's url, and where its request has the body.
SERVICES = {
    "discord": (f"discord://{'1' * 24}/{'t' * 64}", lambda post: post["content"]),
    "embed": (
        f"discord://{'1' * 24}/{'t' * 64}?format=markdown",
        lambda post: "{title}\n{description}".format(**post["embeds"][0]),
    ),
    "google": ("gchat://workspace/key/token", lambda post: post["text"]),
    "matrix": ("matrix://user:token@host?mode=matrix", lambda post: post["text"]),
    "mattermost": ("mmost://host/token", lambda post: post["text"]),
    "ntfy": ("ntfy://host/topic?format=markdown", lambda post: post["message"]),
    "rocket": ("rocket://web/token@host", lambda post: post["text"]),
    "slack": ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkc", lambda p: p["attachments"][0]["text"]),
    "teams": (
        "workflows://host/workflow-id/signature",
        lambda post: "\n\n".join(b["text"] for b in post["attachments"][0]["content"]["body"]),
    ),
    "telegram": ("tgram://123456789:abcdefg_hijklmnop/100", lambda post: post["text"]),
    "zulip": (f"zulip://bot@example/{'t' * 32}", lambda post: post["content"][0]),
}


@pytest.fixture
def posted(site, web, services):
    async def posted(url, title, message):
        """The request that the service at `url` gets for one error."""
        site.set("recipient.ops", to=None, url=url)
        site.set("state", host="web1")
        config, source = site.config(), SourceName("file.shop")
        kind = KindCount(
            "id", source, "shop.log", title, Level.ERROR, 1, sample=Sample(message, (("a", title),))
        )
        async with channels.opened(routing.routes(config)[0], config) as send:
            await send(mime.single(kind, config, 0))
        body = web.requests[-1][1]
        return json.loads(body) if body.startswith("{") else parse_qs(body)

    return posted


def as_html(service, body):
    """A body as a chat would show it, without the zero-width spaces."""
    if service == "slack":
        assert not set(body) & set("<>")
        body = html.unescape(body)
    return (body if service in ("matrix", "telegram") else COMMONMARK.render(body)).replace(
        "\u200b", ""
    )


def tags(page):
    return set(re.findall(r"<(\w+)", page))


def text(page):
    return html.unescape(re.sub("<[^>]*>", "", page))


@pytest.mark.parametrize("service", SERVICES)
async def test_text_arrives_as_written_and_a_trace_as_code(posted, service):
    url, body_of = SERVICES[service]
    body = body_of(await posted(url, TITLE, TRACE))
    page = as_html(service, body)
    assert f"a: {TITLE}" in text(page)
    assert "@all" not in body
    assert tags(page) <= {"p", "br", "code", "pre", "h1", "b"}
    if service == "teams":
        assert TRACE in text(page)
    else:
        [block] = re.findall("<pre>(.*?)</pre>", page, re.DOTALL)
        assert text(block).strip() == TRACE
        assert "example.com" not in re.sub(r"<(code|h1)>.*?</\1>", "", page)


@pytest.mark.parametrize("service", ["rocket", "discord", "telegram"])
async def test_a_message_that_is_cut_fits_and_leaves_no_markup_open(posted, service):
    url, body_of = SERVICES[service]
    body = body_of(await posted(url, "<_ and " * 28, "<@错`` " * 4000))
    assert len(body) <= {"rocket": 1000, "discord": 2000, "telegram": 4096}[service]
    assert "… (web1)" in text(as_html(service, body))
    assert "错" in body
    assert body.count("```") % 2 == 0
    assert body.count("<pre>") == body.count("</pre>")


@pytest.mark.parametrize(
    ("url", "key"), [("ntfy://host/topic", "message"), ("json://host/a", "message")]
)
async def test_a_service_that_shows_plain_text_gets_no_markup(posted, url, key):
    body = (await posted(url, "No * in __init__.py", "a\n  *b"))[key]
    assert "a: No * in __init__.py\n\na\n  *b\n" in body
    assert "`" not in body


pieces = st.sampled_from([*"`*_~[]()<>#@&\\|:!-=. a", "```", "amp;", "http://a.bc", "]("])
texts = st.lists(pieces, max_size=12).map("".join)


@settings(max_examples=200)
@given(texts)
@example("[a b](c) ``x` &amp; \\")
def test_no_text_makes_a_style_or_a_link_or_ends_its_block(line):
    for each in (markup.Markdown(), markup.CardMarkdown()):
        page = as_html("", each.text(f"x {line}"))
        assert tags(page) <= {"p", "code"}
        assert text(page).split() == f"x {line}".split()
    page = as_html("", markup.Markdown().block(f"{line}\n{line}"))
    assert (tags(page), text(page)) == ({"pre", "code"}, f"{line}\n{line}\n\n")
