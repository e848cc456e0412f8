"""A real SMTP server on loopback that can be told to misbehave."""

import asyncio
import email
import email.policy
import re
import time

from aiosmtpd.controller import Controller

from tests.support.waiting import free_port, until


class Mail:
    def __init__(self, raw, to=None):
        self.raw = raw
        self.to = to
        self.arrived = time.time()
        self.message = email.message_from_bytes(raw, policy=email.policy.default)
        self.id = self.message["Message-ID"]
        self.subject = re.sub(r" \([\w-]+\)$", "", str(self.message["Subject"]))  # less the host
        self.events = int(self.message["X-Alertd-Events"])
        self.text, self.html = (
            body.get_content().replace("\r\n", "\n") if body else ""
            for body in (self.message.get_body([kind]) for kind in ("plain", "html"))
        )

    def __repr__(self):
        return f"<to {self.to}, {self.events} events: {self.subject}>"


class MailServer:
    def __init__(self):
        self.port = free_port()
        self.mails = []
        self.sender_reply = None
        self.address_replies = {}
        self.delay = 0
        self.most_at_once = 0  # of the mails that it has been taking
        self._taking = 0
        self.judge = lambda mail: None  # may return a reply, or "drop" to hang up after taking it
        self._controller = None

    def start(self, **options):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, ready_timeout=30, **options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def to(self, address):
        return [mail for mail in self.mails if mail.to == address]

    def subjects(self, address="ops@example.com"):
        return [mail.subject.replace("@one", "") for mail in self.to(address)]  # less the host

    def events(self, address="ops@example.com"):
        """Over distinct Message-IDs."""
        return sum({mail.id: mail.events for mail in self.to(address)}.values())

    def await_events(self, count, address="ops@example.com", timeout=40):
        until(lambda: self.events(address) >= count, timeout, lambda: self.mails)
        assert self.events(address) == count

    async def handle_MAIL(self, server, session, envelope, address, options):
        if not self.sender_reply:
            envelope.mail_from = address
        return self.sender_reply or "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.address_replies:
            envelope.rcpt_tos.append(address)
        return self.address_replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        [address] = envelope.rcpt_tos
        mail = Mail(envelope.content, address)
        verdict = self.judge(mail)
        self._taking += 1
        self.most_at_once = max(self.most_at_once, self._taking)
        await asyncio.sleep(self.delay)
        self._taking -= 1
        if verdict in (None, "drop"):
            self.mails.append(mail)
        if verdict == "drop":
            server.transport.abort()
        return verdict or "250 OK"
