"""All that only turns what an older release has left into today's form.

An upgrade that is interrupted is finished by running it again.
"""
