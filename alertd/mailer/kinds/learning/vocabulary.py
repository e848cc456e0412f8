"""The English words that tell a value from the rest of a message. All are in lower case."""

import re
from collections.abc import Iterable

from alertd.mailer.kinds.grouping.vocabulary import FAULTS, THINGS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Nouns that a value follows, as in "tenant acme". The first are those with logins.
PEOPLE = _words(
    """
    account author buyer customer employee guest login member owner patient person player recipient
    seller sender student subscriber user username
    """
)
BEFORE_VALUE = PEOPLE | _words(
    """
    airport article brand campaign carrier category city color colour company country coupon course
    currency department destination district group hotel isbn item keyword language locale location
    merchant organisation organization plan postcode product project promo province region room shop
    sku slug station store supplier tag team tenant term timezone town value vendor voucher
    warehouse workspace zone
    """
)
# Nouns that a name from the code follows, or else what has been looked up, as in "key red-shoe".
BEFORE_KEY = _words("index key property")
# Nouns that a name from the code, a service or a cause follows, as in "column email".
BEFORE_NAME = _words(
    """
    api app application argument cache client cloud cluster column command config connection daemon
    database device directory disk driver engine event exchange feed field gateway handler header
    host job method module operation parameter pool process provider proxy query
    queue resource route server service socket status storage table task template type view worker
    action adapter alias attribute backend because broker bucket callback cause channel class code
    component constant constraint consumer container controller dependency endpoint entity enum env
    error err exception extension facility feature filter find flag format function guard helper
    hook interface kind level library listener logger mailer middleware migration mode model msg
    name namespace node op option package param path peer permission phase plugin policy port
    program protocol reason relation replica result role rule schema scope script section setting
    severity shard signal source stage state step strategy symbol target thread topic trigger unit
    upstream variable
    """
)

# Words that show a message to be English.
ENGLISH = FAULTS | _words("and at by could does for from has have is of the this to with without")

_STATES = """
    active alive away before behind below damaged dirty dormant down due early exit false faulty few
    flaky fraud frozen good halt hang high hung idle late leak low none off old on oom open out over
    overdue overdrawn panic partial pending quit ready segfault shut slow stolen stop stuck success
    true under unclean unhealthy unpaid unsafe unset up virus warn warning
"""
_OPERATIONS = """
    add apply build call charge cleanup close commit compile connect convert copy create decode
    decrypt delete deploy download edit encode encrypt fetch flush get head init insert install list
    load logout lookup merge move parse patch pay post print publish pull purge push put receive
    refresh register reindex reload remove rename render restart restore retry rollback run save
    select send set setup shutdown sign signin signup start startup submit upgrade verify
"""
_ATTRIBUTES = """
    age array attachment avatar birthday body bool boolean comment cookie count description detail
    dict dashboard firstname float history id image info int label lastname link logo metadata page
    phone photo picture preference profile receipt record reminder row secret street subject summary
    surname text thumbnail title total url uuid zip
"""
_SERVICES = """
    adyen amqp apache aws azure braintree celery cloudflare cpu cron css csv dhl dns docker
    elasticsearch fedex ftp github gitlab google html http https imap json jwt kafka klarna ldap
    mailchimp mailgun mariadb memcached mongo mongodb mysql nginx oauth opensearch paypal pdf php
    postfix postgres postgresql rabbitmq ram redis salesforce sendgrid sentry sftp shopify slack sms
    smtp solr sql sqlite ssh ssl stripe tcp tls twilio udp ups xml yaml
"""
_GRAMMAR = """
    a all an and any are as at be been but can each here in it its more now or other some that them
    then there these was were what when which will yet
"""
# Words that say what went wrong, in which operation, or with what.
NO_VALUES = (
    ENGLISH
    | THINGS
    | BEFORE_KEY
    | BEFORE_NAME
    | BEFORE_VALUE
    | _words(_STATES + _OPERATIONS + _ATTRIBUTES + _SERVICES + _GRAMMAR)
)
# The endings of participles, adjectives and abstract nouns: stalled, unreadable, deletion.
_INFLECTED = re.compile(r"\w{3}(?:ed|\wing|[st]ion|ment|ness|ity|[ai]ble|ful|less|ous|ive)s?$")


def is_common(word: str) -> bool:
    """Whether a word may say what went wrong, or with what. Beijing does not, but Stalled does."""
    if len(word) == 2 and word.isupper():  # a country, such as IT
        return False
    if word.lower() in NO_VALUES or word.lower().removesuffix("s") in NO_VALUES:
        return True
    return bool(_INFLECTED.search(word)) and (word.islower() or word.endswith("ed"))


def any_of(words: Iterable[str]) -> str:
    """A pattern that matches any of some words, in upper or lower case."""
    return f"(?i:{'|'.join(sorted(words))})"
