"""Creating and editing connectors, in the form and as JSON."""

import json
import select

from playwright.sync_api import expect
from servers import eventually, path_of, reserved_port

MASK = "***SENSITIVE***"


def field(page, name):
    return page.locator(f"[id='setting-{name}']")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def tab_to(page, target):
    """Fails unless the Tab key alone reaches the target, and the focus shows there."""
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("it => it === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return
        page.keyboard.press("Tab")
    raise AssertionError("the Tab key does not reach it")


def test_the_keyboard_alone_creates_pauses_and_deletes(worker, page):
    def activate(role, name):
        tab_to(page, page.get_by_role(role, name=name))
        page.keyboard.press("Enter")

    worker.source("first")
    page.goto(f"{worker.url}/ui/")
    activate("link", "New connector")
    activate("link", "FileStreamSource")
    settings = {"name": "second", "file": str(worker.folder / "in"), "topic": worker.id}
    for name, value in settings.items():
        tab_to(page, field(page, name))
        page.keyboard.type(value)
    activate("button", "Create")
    expect(page.get_by_role("heading", level=1, name="second")).to_be_focused()
    assert settings.items() < worker.config("second").items()

    activate("link", "Connectors")
    tab_to(page, page.get_by_role("link", name="first"))
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("link", name="second")).to_be_focused()
    activate("button", "Pause second")
    # The table has been drawn again meanwhile.
    expect(page.get_by_role("button", name="Resume second")).to_be_focused()

    page.keyboard.press("/")
    page.keyboard.type("sec")
    expect(page.locator("tbody tr")).to_have_count(1)
    activate("link", "second")
    activate("button", "Delete")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Delete")).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("dialog").get_by_role("button", name="Delete"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("No connector matches")).to_be_visible()
    assert worker.call("GET", "/connectors") == ["first"]


def test_typing_is_validated_but_only_a_button_connects(worker, page):
    page.goto(f"{worker.url}/ui/#/new/PostgresConnector")
    field(page, "database.port").fill("<b>5432</b>")
    expect(field(page, "database.port")).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".error")).to_contain_text(["<b>5432</b>"])
    expect(field(page, "database.user")).not_to_have_attribute("aria-invalid", "true")
    press(page, "Create")
    expect(field(page, "name")).to_be_focused()
    expect(field(page, "database.user")).to_have_attribute("aria-invalid", "true")

    with reserved_port() as database:
        database.listen()
        for name in ["name", "topic.prefix", "database.user", "database.dbname"]:
            field(page, name).fill("shop")
        field(page, "database.port").fill(str(database.getsockname()[1]))
        field(page, "database.hostname").fill("127.0.0.1")
        expect(page.get_by_text("The settings are valid.")).to_be_visible()
        assert select.select([database], [], [], 0)[0] == []
        press(page, "Test connection")
        eventually(lambda: select.select([database], [], [], 0)[0])
    expect(page.get_by_text("1 setting to fill in or correct.")).to_be_visible()

    page.get_by_role("link", name="Cancel").click()
    press(page.get_by_role("dialog"), "Cancel")
    expect(field(page, "name")).to_have_value("shop")
    page.get_by_role("link", name="Cancel").click()
    press(page, "Discard")
    expect(page.get_by_role("heading", name="Sources")).to_be_visible()


def test_an_edit_keeps_secrets_and_undeclared_settings(worker, page):
    # The transform writes the secret into each record, which shows that it is still stored.
    more = {
        "batch.size": "7",
        "transforms": "wrap,add",
        "transforms.wrap.type": "org.apache.kafka.connect.transforms.HoistField$Value",
        "transforms.wrap.field": "line",
        "transforms.add.type": "org.apache.kafka.connect.transforms.InsertField$Value",
        "transforms.add.static.field": "login",
        "transforms.add.static.value": "password=hunter2",
        "producer.override.linger.ms": "3",
        "note": "two\nlines",
        "blank": "",
    }
    file = worker.source("lines", **more)
    before = worker.config("lines")
    page.goto(f"{worker.url}/ui/#/connectors/lines/edit")
    expect(field(page, "transforms.add.static.value")).to_have_value(MASK)
    expect(field(page, "note")).to_have_value("two\nlines")

    field(page, "batch.size").fill("")
    page.get_by_role("searchbox").fill("tolerance")
    field(page, "errors.tolerance").select_option("all")
    page.get_by_label("Name of a further setting").fill("producer.override.acks")
    page.get_by_label("Value of a further setting").fill("all")
    press(page, "JSON")
    text = page.get_by_label("Settings as JSON")
    assert "hunter2" not in text.input_value()
    text.fill(text.input_value().replace('"3"', "4"))
    press(page, "Form")
    expect(field(page, "producer.override.linger.ms")).to_have_value("4")

    worker.call("PATCH", f"{path_of('lines')}/config", {"meanwhile": "kept"})
    press(page, "Save")
    expect(page.get_by_role("region", name="Settings")).to_contain_text("meanwhile")
    del before["batch.size"]
    assert worker.config("lines") == before | {
        "errors.tolerance": "all",
        "producer.override.acks": "all",
        "producer.override.linger.ms": "4",
        "meanwhile": "kept",
    }
    file.write_text("x\n")
    output = worker.folder / "out"
    worker.sink("out", {"file": str(output)})
    eventually(lambda: output.exists() and "password=hunter2" in output.read_text())


def test_pasted_json_creates_a_connector_and_replaces_none(worker, page):
    worker.source("taken")
    config = {
        "connector.class": "FileStreamSource",
        "topic": worker.id,
        "large": 2**63 - 1,
    }
    config["file"] = str(worker.folder / "in")
    page.goto(f"{worker.url}/ui/#/paste")
    text, alert = page.get_by_label("Settings as JSON"), page.locator(".notices")
    for pasted, problem in [
        ("{", "The JSON cannot be read"),
        ('{"a": {}}', "a must be a string"),
        ('{"connector.class": "<i>"}', "there is no connector <i>"),
    ]:
        text.fill(pasted)
        expect(alert).to_contain_text(problem)

    text.fill(json.dumps({"name": "taken", "config": config}))
    press(page, "Create")
    expect(alert).to_contain_text("already exists")
    text.fill(json.dumps({"name": "pasted", "config": config}))
    press(page, "Create")
    expect(page.get_by_role("heading", level=1)).to_have_text("pasted")
    assert worker.config("pasted")["large"] == "9223372036854775807"
