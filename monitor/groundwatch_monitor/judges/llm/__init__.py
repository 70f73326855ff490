"""Judges that ask a large language model. They differ only in their transport."""
