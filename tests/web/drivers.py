"""The few things that a person does to a page, in Chromium and in Firefox. Places are XPaths."""

import os
import shutil
from contextlib import contextmanager, suppress

import pytest
from marionette_driver.errors import MarionetteException, NoAlertPresentException
from marionette_driver.marionette import Marionette

from tests.service.harness import eventually, free_port
from tests.web.browsing import chromium, tab

_PATIENCE = 120  # seconds
_NOTE_FAULTS = """
  const faults = (window.faults = []);
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
  console.error = (...words) => faults.push(words.join(" "));
"""
# WebDriver can give an input only files. So this stands in for the system's dialog, as in Firefox's
# own tests, and Firefox reads the folder as it does for a person.
_PICK_FOLDER = """
  const file = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
  file.initWithPath(arguments[0]);
  const picker = {
    QueryInterface: ChromeUtils.generateQI(["nsIFilePicker"]),
    file,
    init() {},
    appendFilters() {},
    open: (asker) => Services.tm.dispatchToMainThread(() => asker.done(Ci.nsIFilePicker.returnOK)),
  };
  Components.manager.QueryInterface(Ci.nsIComponentRegistrar).registerFactory(
    Services.uuid.generateUUID(), "", "@mozilla.org/filepicker;1", { createInstance: () => picker }
  );
"""


class Chromium:
    def __init__(self, page):
        self._page = page

    def _at(self, place):
        return self._page.locator(f"xpath={place}").first

    def wait(self, place):
        self._at(place).wait_for()

    def click(self, place):
        self._at(place).click()

    def type(self, place, text):
        self._at(place).fill(text)

    def select(self, place, value):
        self._at(place).select_option(value)

    def upload(self, place, path):
        self._at(place).set_input_files(path)

    def download(self, place):
        with self._page.expect_download() as download:
            self.click(place)
        return download.value.path().read_bytes()


class Firefox:
    def __init__(self, browser, downloads):
        self._browser, self._downloads = browser, downloads

    def _act(self, place, action):
        """The page may draw an element again between finding it and using it."""

        def attempt():
            try:
                action(self._browser.find_element("xpath", place))
            except MarionetteException as error:
                if error.status in ("no such element", "stale element reference"):
                    return False
                raise
            return True

        eventually(attempt, place, _PATIENCE)

    def wait(self, place):
        self._act(place, lambda element: None)

    def click(self, place):
        self._act(place, lambda element: element.click())

    def type(self, place, text):
        self._act(place, lambda element: (element.clear(), element.send_keys(text)))

    def select(self, place, value):
        self.click(f"{place}/option[@value='{value}']")

    def upload(self, place, path):
        def confirmed():
            with suppress(NoAlertPresentException):
                self._browser.switch_to_alert().accept()
                return True

        if not path.is_dir():
            return self._act(place, lambda element: element.send_keys(str(path)))
        with self._browser.using_context("chrome"):
            self._browser.execute_script(_PICK_FOLDER, [str(path)])
        self.click(f"{place}/..")
        eventually(confirmed, "the question whether to upload the folder", _PATIENCE)

    def download(self, place):
        def whole():
            files = list(self._downloads.iterdir())  # an empty one and a .part, until it has ended
            return len(files) == 1 and files[0].suffix != ".part" and files[0].read_bytes()

        self.click(place)
        return eventually(whole, "a download", _PATIENCE)


@contextmanager
def in_chromium(url, folder):
    with chromium() as browser, tab(browser, url) as page:
        yield Chromium(page)


@contextmanager
def in_firefox(url, folder):
    """Leaving fails on any error in the page."""
    found = (
        os.environ.get("LABELSPACE_TEST_FIREFOX"),
        *map(shutil.which, ("firefox-esr", "firefox")),
    )
    if not (program := next(filter(None, found), None)):
        pytest.skip("Firefox is not installed. Install it, or set LABELSPACE_TEST_FIREFOX.")
    (downloads := folder / "downloads").mkdir()
    browser = Marionette(
        port=free_port(),
        bin=program,
        headless=True,
        app_args=["--remote-allow-system-access"],
        gecko_log=str(folder / "firefox.log"),
        prefs={
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "network.dns.disabled": True,  # or Firefox calls its makers' servers
            "security.dialog_enable_delay": 0,
        },
        socket_timeout=_PATIENCE,
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1280, height=900)
        browser.navigate(url)
        browser.execute_script(_NOTE_FAULTS, sandbox=None)
        yield Firefox(browser, downloads)
        assert browser.execute_script("return faults", sandbox=None) == []
    finally:
        browser.cleanup()
