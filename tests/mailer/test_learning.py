"""Kinds that differ only in a value become one, and no bug is hidden that way."""

import random
import re

import pytest

from alertd.mailer.kinds import counting, history, triage
from alertd.mailer.kinds.origin import Origin
from alertd.model import MOST_VALUES, Event, SourceName
from alertd.state import kinds, sqlite
from tests.mailer.test_digests import word

HOUR = 3600
NOW = 1_800_000_000
ORIGIN = Origin(SourceName("file.shop"), "shop.log")


def learnt(*batches):
    """The counts of the kinds that some batches of events come to."""
    with sqlite.in_memory() as tx:
        for batch in batches:
            history.note(tx, counting.count(ORIGIN, batch, NOW), NOW)
        return sorted(line.total for line in kinds.all_rows(tx))


def events(template):
    """One for each of the choices in the braces: all the first choices, then all the second."""
    choices = [each.split("|") for each in re.findall("{(.*?)}", template)]
    form = re.sub("{.*?}", "{}", template)
    return [Event(form.format(*values)) for values in zip(*choices, strict=True)]


def thrown(message, function="price"):
    return f"shop.PriceException: {message}\n\tat shop.Cart.{function}(Cart.java:8)"


def serves(*cities):
    return [f"No carrier serves {city}" for city in cities]


@pytest.mark.parametrize(
    "template",
    [
        "No carrier serves {Bergen|New York|Graz|Rio de Janeiro|Århus|Saint-Étienne|Beijing}",
        "No carrier serves {bergen|porto|graz}",
        "Cannot ship order 12 to {Bergen|Porto|Graz}, giving up",
        "Duplicate key value is ({ann|bob|carol|Mary Ann|bob2}).",
        "No tax rate in [{Ohio|New Mexico|Utah}] yet",
        "No exchange rate for {CHF|NOK|SEK}",
        "No price for {apples|pears|plums}",
        "Unknown coupon code {SUMMER|WELCOME|spring}",
        "Tenant {acme|globex|initech} is over its quota",
        "Could not charge customer {Ann|Bob|Carol}",
        "Product not found: {red-shoe|blue-hat|scarf}",
        "User not found: {ann|b.smith|carol_k}",
        "{Alice|Bob|Carol} has no billing address",
        "Geocoding timed out for {Bergen|Porto|Graz}",
        "No rates in {rates/york.json|rates/bath.json|rates/hull.json}",
        "No listing has the slug {2-bed-flat|flat-near-station|loft-with-a-view}",
        "Export requested by {ann|bob|carol} is too large",
        "No route from {Stoke-on-Trent|Bath|Hull}",
        "Parcel is too heavy depot={north|harbour|airside} weight=31",
        "Unable to publish {paper-moon-unplugged|jazz-night|hamlet} because it has no seats",
        "The feed lists {Mirage Tour 2027|Mirage: Farewell Concert|Kings of the Valley} twice",
        "A payout to {Northwind|Blue Gate Trading Co.|BrightPath LLC} is held",
        "No payout went to {Northwind|Blue Gate Trading Co.|Acme, Inc.}",
        "{Grand Arena|Dock 4 Studios|Olympia} has no ramp",
        "Tax lookup for {Bergen|Porto|Salt Lake City} failed",
        "Could not sync the calendar for {Bergen|Porto|Graz}: token expired",
        "No report was filed by {Mirage|DJ Nova|Ann Lee} this week",
        "The count went negative [zone={Section 4|Mezzanine|Warehouse East}]",
        "No exchange rate from {USD|NOK|HKD} to GBP",
        "No tax rate is known in {DE|FR|IT} yet",
        "Promo code {EARLYBIRD|FANCLUB|NYE2027} is not valid",
        "Refund refused: {Happy Paws Cover|Petwise|Smith & Sons} wants a receipt",
        "Cannot ship to {Isle of Man|Trinidad and Tobago|Peru} at present",
        "Unknown breed: {Poodle|Shih Tzu|beagle}",
        "No meter is known (property {garden-flat|old-mill|penthouse})",
        # Several places.
        "No depot takes {red-shoe|blue-hat|tin-cup} near {Bergen|Porto|St. Albans} any more",
        "Stray payment of {£2,040.00|1.100,00 €|GBP 640} from {ANN LEE|JOSÉ RUIZ|AL O'HARA} held",
        # What may be a common word, where values have stood.
        "The feed dropped {red-shoe|scarf|blue-hat} last night",
        "The feed dropped {red-shoe|blue-hat|tin-cup|scarf} last night",
        "No slot is free on {9 Feb|next Monday|tomorrow|2027-01-04} at all",
        "The freezer at {Bergen|Porto|Graz} reads 4C",
        "No greeting could be written ({pl_PL|pt_BR|zh_Hans_CN})",
        "Cannot print {a.pdf|Price List.pdf|Spring Menu.docx} at all",
        thrown("no entry has the key '{red-shoe|tin-cup|blue-hat}'"),
    ],
)
def test_values_fold(template):
    some = events(template)
    assert learnt(some) == learnt(*([each] for each in some)) == [len(some)]


@pytest.mark.parametrize(
    "template",
    [
        "No carrier serves {Bergen|Porto}",
        "Payment gateway {refused|timed out|unreachable|misbehaved|wobbly|grumpy|mute}",
        "Payment failed: {Chargeback|Velocity|Blacklist}",
        "Job failed ({oomkill|evict|preempt})",
        "Order is in state {Limbo|Draft|Escrow}",
        "Upload rejected reason={malware|nudity|spam}",
        "Card of customer 7 was {Stalled|Skimmed|Cloned}",
        "Failed to {shrink|stamp|seal} the parcel",
        "Could not load user {wishlist|badges|streak}",
        "User {onboard|dedupe|purchase} failed",
        "{Rollup|Dunning|Payout} failed for the night",
        "Uncaught error in {Wishlist|Gallery|Forum}",
        "Unknown column {nickname|iban|floor} in the result",
        "The {iban|floor|nickname} is required",
        "No query results for model [{Parcel|Pallet|Crate}]",
        "Route [{imprint|terms|faq}] not defined.",
        "Job ended as {timed-out|rate-limited|connection-refused}",
        "Request was dropped by {throttle|firewall|balancer}",
        "No handler for {dunning|payout|rollup}",
        "No mapping for {ParcelLabel|PalletLabel|CrateLabel}",
        "No mapping for {max_weight|min_weight|net_weight}",
        "Got {ENOSPC|EMFILE|EACCES} from the kernel",
        "Call of shrink({width|height|depth}) is not allowed",
        "Cannot connect to {Zendesk|Hubspot|Mollie}",
        "Health check failed for {alpha|beta|gamma}",
        "Nightly {Zendesk|Hubspot|Mollie} import failed",
        "No heartbeat for {alpha|beta|gamma}.service",
        "No answer for {alpha|beta|gamma}:5432",
        "Internal Server Error: /{cart|gallery|forum}/",
        "[{dunning|payout|rollup}] nothing could be done",
        "Fehler beim {Speichern|Laden|Senden} einer Rechnung",
        "Declined with code {AVS|CVC|NSF}",
        thrown('Undefined array key "{Content-Type|Accept-Language|User-Agent}"'),
        "Payment failed: {do-honor|pickup-card|velocity-rule}",
        "Card declined ({pickup-card|velocity-rule|avs-postcode})",
        "{send-invoices|dunning-run|payout-sweep}: nothing could be done",
        "Could not run {dunning-run|payout-sweep|nightly-rollup} last night",
        "Nothing came of {sync-stock|export-orders|send-mail} last night",
        "Got 502 from {Zendesk|Hubspot|Mollie} again",
        "Timeout while querying {Zendesk|Hubspot|Mollie} for order 7",
        "The order was rejected by {Zendesk|Hubspot|Mollie}",
        "{Wishlist|Gallery|Forum} could not be loaded",
        "{Rollup|Dunning|Payout} of Bergen went wrong",
        "Unknown method: {shrink|stamp|seal}",
        "Cannot POST to {api/cart|api/gallery|api/forum} now",
        "No value for {MAXWEIGHT|APIHOST|DBNAME} in the environment",
        "No parcel for {Bergen: Postcode|Porto: Weight|Graz: Height} is not a number",
        # A word does not fold with the values beside it.
        "Could not {refund|remind|greet} {Bergen|Porto|Graz} at all",
        "Parcel for {Bergen|Porto|Graz} {shrank|burst|sank} on its way",
        "Parcel for {Bergen|Porto|Graz} was lost in the post: {rain|theft|strike}",
        "The parcel for {Bergen|Porto|Graz|Lille} is not known to {Zendesk|Mollie|Zendesk|Mollie}",
        thrown("Cannot read properties of undefined (reading '{floor|iban|nickname}')"),
        thrown("no entry has the key '{floor|iban|nickname}'"),
        thrown("Couldn't find {Doctor|Ward|Nurse} with id 4"),
        thrown("no entry has the key '{red-shoe|blue-hat|tin-cup}'", "{price|tax|weigh}"),
    ],
)
def test_causes_names_and_services_do_not(template):
    some = events(template)
    assert learnt(some) == [1] * len(some)


def test_values_that_grouping_leaves_out_show_a_place():
    some = events("No invoice went to {Ann Lee|Bob Stone|Cher} today")
    assert learnt(*([each] for each in some)) == [3]


@pytest.mark.parametrize(
    ("template", "counts"),
    [
        ("No carrier serves {Bergen|Porto|Graz|nil|SendParcel}", [1, 1, 3]),
        ("Payment failed: {ch_1a2b|ch_3c4d|ch_5e6f|chargeback}", [1, 3]),
        ("Too big to keep: {a.png|b.png|old cat.png|garbled c.png}", [1, 3]),
        ("Nothing came of {Invoice a.pdf|Invoice b.pdf|Voucher c.pdf} today", [1, 2]),
        (thrown("no entry has the key '{red-shoe|tin-cup|blue-hat|floor}'"), [1, 3]),
        ("Tonight's own {Export|Export|Import} of {Bergen|Porto|Graz} went wrong", [1, 1, 1]),
        ("Parcel was {A1b|C2d|E3f|sunk}", [1, 3]),
        ("The last round {1|2|3|wobbles} left nothing", [1, 3]),
        ("Nothing is stored about {Pallet 1|Pallet 2|Crate 3} here", [1, 2]),
        ("The parcel for {Bergen|Porto|Graz|Lille} left with {Bolt|Bolt|Bolt|Evri} late", [1, 3]),
    ],
)
def test_a_place_of_values_takes_in_nothing_else(template, counts):
    assert learnt(*([each] for each in events(template))) == counts


def test_levels_loggers_and_traces_keep_kinds_apart():
    texts, names = serves("Bergen", "Porto", "Graz"), ("warning", "error", "critical")
    pairs = list(zip(texts, names, strict=True))
    assert learnt([Event(text, level=name) for text, name in pairs]) == [1, 1, 1]
    assert learnt([Event(text, codes=(("logger", name),)) for text, name in pairs]) == [1, 1, 1]
    assert learnt([Event(text, traces=(("detail", name),)) for text, name in pairs]) == [1, 1, 1]
    assert learnt([Event(text, group=(text,)) for text in texts]) == [1, 1, 1]


@pytest.fixture
def db(site, sqlite):
    sqlite.create_errors()
    site.watch(sqlite)
    site.set("recipient.ops", limit="200/hour")
    return sqlite


def listed(site):
    return {kind["id"]: (kind["count"], kind["state"]) for kind in site.json("alerts")}


def id_in(mail):
    return re.search(r"ignore (\w{8})", mail.text)[1]


async def decide(bench, verb, kind):
    config, now = bench.site.config(), bench.clock()
    more = {"mute": (now + 9 * HOUR, now), "resolve": (1,), "ignore": ()}[verb]
    await bench.store.write(None, lambda tx: getattr(triage, verb)(tx, config, kind, *more))


@pytest.mark.usefixtures("either_store")
async def test_the_third_value_makes_one_kind_under_the_firsts_id(db, site, bench, smtp):
    site.set("recipient.ops", summary="0 8 1 1 *")
    for cities in (["Bergen"], ["Porto"], ["Porto", "Bergen"], ["Graz"], ["Lille"]):
        db.log(*serves(*cities))
        await bench.turn(1)
        await bench.restart()
    first, second = smtp.mails
    await bench.turn(HOUR)
    [again] = smtp.mails[2:]
    assert (again.subject, again.events) == (f"Re: {first.subject}", 4)
    values = re.search("Values: (.*)", again.text)[1]
    assert sorted(values.split(", ")) == ["Bergen", "Graz", "Lille", "Porto"]
    assert listed(site) == {id_in(first): (6, "open")}
    [kind] = site.json("alerts", id_in(second))
    assert (kind["id"], sum(each["events"] for each in kind["told"])) == (id_in(first), 6)


async def test_three_in_one_batch_are_one_mail_as_preview_says(db, site, bench, smtp):
    db.log(*serves("Bergen", "Porto", "Bergen", "New York"))
    await bench.turn()
    [mail], [kind] = smtp.mails, site.json("preview", "errors")
    assert mail.events == kind["count"] == 4
    assert "Values: Bergen, Porto, New York\n" in mail.text.replace("\r", "")
    assert kind["values"] == ["Bergen", "Porto", "New York"]


@pytest.mark.parametrize("verb", ["ignore", "mute", "resolve"])
async def test_a_decision_on_one_value_covers_no_other(db, site, bench, smtp, verb):
    db.log(*serves("Bergen"))
    await bench.turn()
    await decide(bench, verb, bergen := id_in(smtp.mails[0]))
    db.log(*serves("Porto", "Graz", "Lille"))
    await bench.turn(1)
    [mail] = smtp.mails[1:]
    assert (mail.events, "Regression" in mail.subject) == (3, False)
    assert listed(site)[bergen][0] == 1

    db.log(*serves("Bergen"))
    await bench.turn(2 * HOUR)
    assert smtp.events() == (5 if verb == "resolve" else 4)


@pytest.mark.parametrize(("verb", "mailed"), [("ignore", 3), ("mute", 3), ("resolve", 4)])
async def test_a_decision_on_the_whole_covers_new_values(db, bench, smtp, verb, mailed):
    db.log(*serves("Bergen", "Porto", "Graz"))
    await bench.turn()
    await decide(bench, verb, id_in(smtp.mails[0]))
    db.log(*serves("Lille"))
    await bench.turn(1)
    assert smtp.events() == mailed


async def test_a_secret_is_no_value(db, site, bench, smtp):
    site.set("watch.errors", redact="Graz")
    db.log(*serves("Bergen", "Porto", "Graz", "Lille"))
    await bench.turn()
    assert not any("Graz" in mail.text for mail in smtp.mails)
    assert not any(b"Graz" in file.read_bytes() for file in site.state.glob("state.db*"))


async def test_only_the_latest_values_are_named(db, bench, smtp):
    db.log(*serves(*(word(number).capitalize() for number in range(100))))
    await bench.turn()
    [mail] = smtp.mails
    named = re.search("Values: (.*) and others", mail.text)[1]
    assert (mail.events, len(named.split(", "))) == (100, MOST_VALUES)


@pytest.mark.parametrize("seed", range(3))
async def test_every_event_is_counted_once_whatever_folds(db, site, bench, smtp, seed):
    site.set("recipient.ops", limit="6/hour")
    chance, total = random.Random(seed), 0
    people, cities = ["ann", "bob", "carol", "dan"], ["Bergen", "Porto", "Graz", "Lille"]
    for _ in range(25):
        total += (count := chance.randint(1, 3))
        pairs = ((chance.choice(people), chance.choice(cities)) for _ in range(count))
        db.log(*(f"Customer {person} has no depot near {city}" for person, city in pairs))
        await bench.turn(chance.choice([1, 60, 900]))
    for _ in range(3):
        await bench.turn(2 * HOUR)
    lines = await bench.store.read(kinds.all_rows)
    assert smtp.events() == sum(line.total for line in lines) == total
    assert len(lines) <= len(cities)


def test_what_has_been_learnt_moves_to_a_shared_state(db, site, state_server, smtp):
    db.log(*serves("Bergen", "Porto", "Graz"), "No rate for CHF", "No rate for NOK")
    site.once()
    before = listed(site)
    site.set("state", url=state_server.owner_url, host="one")
    site.run("move-state")
    db.log(*serves("Porto", "Lille"), "No rate for SEK")
    site.once()
    after = listed(site)
    assert after.keys() < before.keys()
    assert sorted(count for count, _ in after.values()) == [3, 5]
