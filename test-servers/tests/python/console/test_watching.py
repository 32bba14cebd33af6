"""What the console shows, and its buttons."""

import re

from playwright.sync_api import expect
from servers import eventually, path_of, proxy, reserved_port

MARKUP = "<img src=x onerror=alert(1)>&amp;\"'#?%/é"
DEAD_LETTERS = {
    "errors.tolerance": "all",
    "errors.log.enable": "true",
    "errors.log.include.messages": "true",
    "errors.deadletterqueue.topic.replication.factor": "1",
}


def row(page, name):
    return page.get_by_role("row").filter(
        has=page.get_by_role("link", name=name, exact=True)
    )


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def expect_state(page, state):
    expect(page.locator(".title .badge")).to_have_text(state)


def test_every_button_works_under_a_name_full_of_markup(worker, page):
    requests = []
    page.on("request", lambda it: requests.append(it.url))
    page.goto(f"{worker.url}/ui")
    expect(page.get_by_text("No connectors yet")).to_be_visible()

    worker.source(MARKUP)
    press(page, f"Pause {MARKUP}")
    expect(row(page, MARKUP)).to_contain_text("Paused")
    press(page, f"Resume {MARKUP}")
    expect(row(page, MARKUP)).to_contain_text("Running")

    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    for label in ["Restart", "Restart task 0"]:
        before = worker.started(MARKUP)
        press(page, label)
        eventually(lambda before=before: worker.started(MARKUP) != before)
    for label, state in [
        ("Pause", "Paused"),
        ("Stop", "Stopped"),
        ("Resume", "Running"),
    ]:
        press(page, label)
        expect_state(page, state)

    press(page, "Delete")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(f"Delete {MARKUP}?")
    press(dialog, "Cancel")
    assert worker.call("GET", "/connectors") == [MARKUP]
    press(page, "Delete")
    press(dialog, "Delete")
    expect(page.get_by_text("No connectors yet")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("There is no such connector")).to_be_visible()
    assert all(it.startswith(worker.url) and not it.endswith("/x") for it in requests)


def test_it_shows_rate_lag_and_errors_but_no_record(worker, page):
    # The second is framed as for a registry, so that its reader has to ask one.
    lines = ["hunter2", "\0\0\0\0\1hunter2", '"hunter2"', "hunter2"]
    file = worker.source("lines", lines)
    as_json = {"value.converter": "Json", "value.converter.schemas.enable": "false"}
    letters = {"errors.deadletterqueue.topic.name": f"{worker.id}-letters"}
    worker.sink("tolerant", as_json | DEAD_LETTERS | letters)
    worker.sink("strict", as_json | {"errors.log.include.messages": "true"})
    with reserved_port() as registry:
        url = f"http://127.0.0.1:{registry.getsockname()[1]}"
        avro = {"value.converter": "Avro", "value.converter.schema.registry.url": url}
        worker.sink(
            "stuck", avro | {"errors.tolerance": "all", "errors.retry.timeout": "-1"}
        )

        page.goto(f"{worker.url}/ui/")
        expect(row(page, "stuck")).to_contain_text("Retrying")
        expect(row(page, "stuck").locator("[data-label=Lag]")).to_have_text(
            re.compile("^[34]$")
        )
    expect(row(page, "strict")).to_contain_text("Failed")
    expect(row(page, "tolerant").locator("[data-label='Bad records']")).to_have_text(
        "3"
    )

    def has_a_rate():
        with file.open("a") as output:
            output.write("1\n")
        return re.search("[1-9]", row(page, "lines").locator(".rate").inner_text())

    eventually(has_a_rate)
    assert "hunter2" not in page.content()

    page.get_by_role("link", name="tolerant").click()
    reasons = page.get_by_role("region", name="Bad records by reason")
    expect(reasons).to_contain_text(f"3 dead letters in {worker.id}-letters")
    expect(reasons).to_contain_text("Value converter")
    assert sum(map(int, reasons.locator("td.number").all_inner_texts())) == 3
    expect(page.get_by_role("region", name="Offsets")).to_contain_text(worker.id)
    assert "hunter2" not in page.content()

    page.goto(f"{worker.url}/ui/#/connectors/strict")
    expect(page.get_by_text("Task 0 has failed")).to_be_visible()
    assert "hunter2" not in page.content()


def test_an_error_full_of_markup_stays_text(worker, page):
    folder = worker.folder / "<img src=x>"
    folder.mkdir()
    worker.sink("broken", {"file": str(folder)})
    page.goto(f"{worker.url}/ui/")
    expect(row(page, "broken")).to_contain_text("<img src=x>")
    page.get_by_role("link", name="broken").click()
    expect(page.locator(".notice")).to_contain_text("<img src=x>")
    expect(page.locator("main img")).to_have_count(0)


def test_an_offset_keeps_its_digits_and_hides_its_text(worker, page):
    file = worker.source("lines")
    worker.call("PUT", f"{path_of('lines')}/stop")
    offset = {"position": 2**53 + 1, "last_key": "hunter2"}
    entry = {"partition": {"filename": str(file)}, "offset": offset}
    worker.call("PATCH", f"{path_of('lines')}/offsets", {"offsets": [entry]})
    page.goto(f"{worker.url}/ui/#/connectors/lines")
    offsets = page.get_by_role("region", name="Offsets")
    expect(offsets).to_contain_text("position 9007199254740993")
    expect(offsets).to_contain_text("last_key not shown")
    assert "hunter2" not in page.content()


def test_it_outlasts_the_worker_behind_a_proxys_prefix(worker, page):
    worker.source("before")
    with proxy(worker, "/kafka/connect") as port:
        page.goto(f"http://127.0.0.1:{port}/kafka/connect/ui")
        expect(row(page, "before")).to_contain_text("Running")
        worker.kill()
        expect(page.get_by_role("alert")).to_contain_text("The worker does not answer")
        press(page, "Pause before")
        expect(page.get_by_role("status")).to_contain_text("Could not pause before")

        worker.start()
        worker.source("after")
        press(page, "Pause after")
        expect(row(page, "after")).to_contain_text("Paused")
        expect(page.locator("#outage")).to_be_empty()


def test_500_connectors_in_a_narrow_window(worker, page):
    config = {"connector.class": "FileStreamSink", "topics": "t"}
    config["file"] = str(worker.folder / "out")
    for number in range(500):
        worker.create(f"sink-{number}-{'long' * 20}", config, "STOPPED")
    page.set_viewport_size({"width": 360, "height": 700})
    overflow = "() => document.documentElement.scrollWidth - innerWidth"
    page.goto(f"{worker.url}/ui/")
    expect(page.locator("tbody tr")).to_have_count(500)
    expect(page.locator("tbody a").nth(10)).to_contain_text("sink-10-")
    assert page.evaluate(overflow) <= 0

    page.get_by_role("searchbox").fill("SINK-499")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.locator("tbody a").click()
    expect_state(page, "Stopped")
    assert page.evaluate(overflow) <= 0
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_text("The settings are valid.")).to_be_visible()
    assert page.evaluate(overflow) <= 0
