"""How a mail looks: its words, and the MIME message or chat message that is made of them."""
