"""The password, and pages of other origins in the same browser."""

import pytest
from playwright.sync_api import expect
from servers import PASSWORD, USER, proxy, site

REQUESTS = """async (url) => {
    const credentials = "include";
    await fetch(`${url}/restart?includeTasks=true`, { method: "POST", mode: "no-cors", credentials });
    for (const [method, path] of [["PUT", "/pause"], ["DELETE", ""]]) {
        await fetch(url + path, { method, credentials }).catch(() => {});
    }
}"""


def sign_in(page, host, path="/ui/"):
    """The browser keeps the password, as it does after its own prompt."""
    page.goto(f"http://{USER}:{PASSWORD}@{host}{path}")
    expect(page.get_by_role("link", name="lines")).to_be_visible()


@pytest.mark.parametrize("has_password", [True])
def test_the_password_guards_the_console_also_behind_a_proxy(worker, page):
    worker.source("lines")
    for path in ["/ui", "/ui/", "/ui/main.js"]:
        assert page.request.get(worker.url + path).status == 401
    with proxy(worker, "/connect") as port:
        sign_in(page, f"proxy.test:{port}", "/connect/ui/")
        before = worker.started("lines")
        page.get_by_role("button", name="Restart lines").click()
        expect(page.get_by_role("status")).to_contain_text("Restarted lines")
        page.get_by_role("button", name="Pause lines").click()
        expect(page.locator("tbody")).to_contain_text("Paused")
    assert worker.started("lines") != before


@pytest.mark.parametrize("has_password", [False, True])
def test_another_sites_page_changes_nothing(worker, page, context):
    worker.source("lines")
    before, other = worker.started("lines"), context.new_page()
    # Only to the first does a browser say which site a request is from.
    for host, other_host in [("127.0.0.1", "127.0.0.1"), ("worker.test", "other.test")]:
        address = f"{host}:{worker.port}"
        sign_in(page, address)
        url = f"http://{address}/connectors/lines"
        html = f"""<iframe src="http://{address}/ui/"></iframe>
            <form method="post" action="{url}/restart?includeTasks=true"><button></button></form>"""
        with site(html) as port:
            other.goto(f"http://{other_host}:{port}/")
            assert other.frames[1].locator(".brand").count() == 0
            other.evaluate(REQUESTS, url)
            with other.expect_navigation() as submitted:
                other.get_by_role("button").click()
            assert submitted.value.status == 403
    assert worker.started("lines") == before
    assert (
        worker.call("GET", "/connectors/lines/status")["connector"]["state"]
        == "RUNNING"
    )


def test_a_strangers_name_for_the_worker_changes_nothing(worker, page):
    """After DNS rebinding, the stranger's page has the same origin as this one."""
    worker.source("lines")
    page.goto(f"http://stranger.test:{worker.port}/ui/")
    page.get_by_role("button", name="Pause lines").click()
    expect(page.get_by_role("status")).to_contain_text("access.control.allow.origin")
    assert (
        worker.call("GET", "/connectors/lines/status")["connector"]["state"]
        == "RUNNING"
    )
