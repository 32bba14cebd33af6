"""A browser for all tests, and a worker and a page for each."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import PATIENCE_S, Worker

# Names under `.test` stand for other sites, and no other name is looked up.
RESOLVER = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium, as `.ci/run tools` does"
    arguments = [f"--host-resolver-rules={RESOLVER}", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def has_password():
    return False


@pytest.fixture
def worker(tmp_path, has_password):
    worker = Worker(tmp_path, has_password=has_password)
    yield worker
    worker.kill()
    worker.reservation.close()


@pytest.fixture
def context(browser):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        yield context


@pytest.fixture
def page(context):
    """A page on which no script may fail, or break the Content-Security-Policy."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "console", lambda it: "Security Policy" in it.text and faults.append(it.text)
    )
    yield page
    assert faults == []
