"""How a mail looks: its words, and from those a MIME message or a chat's."""
