"""Headless Chromium, as installed on the machine."""

import os
import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-sync",
]


def chromium_path():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(path):
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=path, args=QUIET)) as browser,
    ):
        yield browser
