"""The demo: an invented bicycle shop, its assistant, and two weeks of its traffic."""
