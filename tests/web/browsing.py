"""Real Chromium, and tabs that note whatever a page should never do."""

import csv
import io
import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
_PATIENCE = 90_000  # milliseconds; these are no tests of speed


@contextmanager
def chromium():
    # The headless shell is the same engine without a window's furniture, and much lighter.
    found = map(shutil.which, ("chromium-headless-shell", "chromium"))
    program = os.environ.get("LABELSPACE_TEST_CHROMIUM") or next(filter(None, found), None)
    if not program:
        pytest.skip("Chromium is not installed. Install it, or set LABELSPACE_TEST_CHROMIUM.")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@contextmanager
def tab(browser, url, **options):
    """A page at `url`. Leaving fails on any console error, dialog or request to elsewhere,
    unless the test has taken it out of `page.faults`."""
    own = (url.partition("#")[0], "blob:", "data:")
    with browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options) as context:
        page = context.new_page()
        page.set_default_timeout(_PATIENCE)
        faults = page.faults = []
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto(url)
        yield page
        assert faults == [], faults


def settled(page):
    expect(page.locator(".loading, [aria-busy=true]")).to_have_count(0)
    return page


def go_to(page, view):
    link = page.get_by_role("link", name=view, exact=True)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")
    return settled(page)


def choose(page, **fields):
    for label, option in fields.items():
        page.get_by_label(label.replace("_", " "), exact=True).select_option(option)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fetched(page, name):
    """The newest job's file whose name holds `name`, in which `*` stands for anything."""
    pattern = re.escape(name).replace(r"\*", ".*")
    control = page.get_by_role("button", name=re.compile(f"^Download .*{pattern}$")).first
    with page.expect_download() as download:
        control.click()
    assert f"Download {download.value.suggested_filename}" == control.inner_text()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def forgive(page, words):
    """The browser itself logs each request that fails. A test that causes one says so."""
    kept = [fault for fault in page.faults if words not in fault]
    assert kept != page.faults
    page.faults[:] = kept


def overflow(page):
    """How many pixels the page scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")
