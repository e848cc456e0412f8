"""The mailer: events in, mail out, none lost and no one flooded.

A source's job counts events by kind for each address, in one commit with its position. An
address's job turns counts into a mail, in one commit, when its budget allows, and marks it sent
after the server's final 250. So after a crash an event is either unread, or counted, or in exactly
one mail; only the mail in flight can go twice, with the same Message-ID.
"""
