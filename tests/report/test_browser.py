"""The report and the notebook display in headless Chromium, which must be on the PATH."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from quick import need
from report.specimens import AWKWARD, awkward, front, labelled_table, numbers
from tinyevo.model.formulas import as_text
from tinyevo.model.formulas.writing import visible
from tinyevo.model.rules import as_rules
from tinyevo.report import write_report
from tinyevo.report.notebook import as_html

MODEL = front(numbers(8), sizes=range(8), target="grade")
AWKWARD_MODEL = front(
    awkward(),
    (*AWKWARD[:11], "x" * 300),
    sizes=range(2, 6),
    target="</title><img src=x>" + "y" * 100,
    notes={"source": "<script>alert(1)</script>"},
)
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, which must then log nothing, open no dialog and request nothing else."""
    path, events, pages = tmp_path / "page.html", [], []

    def visit(model, viewport=DESKTOP, **options):
        if isinstance(model, str):
            path.write_text(f"<!doctype html><meta charset=utf-8>{model}", encoding="utf-8")
        else:
            write_report(model, path, *labelled_table(model.network), model_file="<b>'s.json")
        pages.append(page := browser.new_page(viewport=viewport, offline=True, **options))
        page.set_default_timeout(15_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(happened))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert events == []


def row_shown(page):
    (panel,) = page.locator("article:visible").all()
    return int(panel.get_attribute("id").removeprefix("row-"))


def test_clicking_a_point_shows_that_network(visit):
    page = visit(MODEL)
    X, y = labelled_table(MODEL.network)
    assert row_shown(page) == MODEL.chosen
    for row, candidate in enumerate(MODEL.front):
        network = candidate.network
        page.get_by_role("radio").nth(row).locator("circle").click()
        assert row_shown(page) == row
        assert page.get_by_role("radio", checked=True).get_attribute("data-row") == str(row)

        panel = page.locator("article:visible")
        assert panel.locator("h2").inner_text().startswith(f"{network.n_parameters} parameters")
        assert panel.locator(".drawing").is_visible()
        rules = [as_rules(network)] if network.kind == "rbf" else []
        assert panel.locator("pre").all_text_contents() == [as_text(network), *rules]
        needed = panel.locator(".inputs td:first-child").all_inner_texts()
        assert sorted(needed) == [f"sensor_{column}" for column in network.used_columns]
        assert panel.locator(".scores .value").all_inner_texts() == [
            f"{1 - candidate.scores['train_error']:.1%}",
            f"{candidate.scores['validation_loss']:#.3g}",
            f"{np.mean(np.take(network.classes, network.classify(X)) == y):.1%}",
        ]
        assert all("rows" in note for note in panel.locator(".scores .note").all_inner_texts())
        assert f"--row {row} " in panel.locator(".commands code").first.inner_text()


def test_the_keyboard_reaches_every_network(visit):
    page = visit(MODEL)
    page.keyboard.press("Tab")
    last = len(MODEL.front) - 1
    steps = [("ArrowRight", MODEL.chosen + 1), ("Home", 0), ("ArrowLeft", 0), ("ArrowDown", 1)]
    for key, row in [*steps, ("End", last), ("ArrowRight", last), ("ArrowUp", last - 1)]:
        page.keyboard.press(key)
        assert row_shown(page) == row
        assert page.evaluate("document.activeElement.dataset.row") == str(row)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert row_shown(page) == last - 2


def test_a_finger_can_use_the_buttons_and_the_table(visit):
    page = visit(MODEL, PHONE, has_touch=True)
    page.get_by_role("button", name="Larger").tap()
    assert row_shown(page) == MODEL.chosen + 1
    page.locator("tr[data-row='0']").tap()
    assert row_shown(page) == 0


def test_pointing_at_a_node_picks_out_its_links(visit):
    page = visit(MODEL)
    drawing = page.locator("article:visible .drawing")
    node = drawing.locator("[data-node]").last
    node.hover()
    clear = drawing.locator("[data-joins]:not(.faded)").evaluate_all(
        "l => l.map(e => e.dataset.joins)"
    )
    assert clear
    assert all(node.get_attribute("data-node") in joins.split() for joins in clear)
    page.locator("h1").hover()
    assert drawing.locator(".faded").count() == 0


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_awkward_names_stay_text_and_never_widen_the_page(visit, viewport):
    page = visit(AWKWARD_MODEL, viewport)
    assert AWKWARD_MODEL.target in page.title()
    assert (page.locator("script").count(), page.locator("img, b").count()) == (1, 0)
    assert set(map(visible, AWKWARD)) <= {*map(str.strip, page.locator("td").all_text_contents())}
    assert set(AWKWARD[:8]) <= set(page.locator(".drawing text").all_text_contents())
    for row, candidate in enumerate(AWKWARD_MODEL.front):
        page.locator(f"tr[data-row='{row}']").click()
        assert page.locator("article:visible .formulas").text_content() == as_text(
            candidate.network
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]


def test_one_network_needs_no_chooser(visit):
    page = visit(front(numbers(3), sizes=[2]))
    assert row_shown(page) == 0
    assert not page.locator("nav").is_visible()


def test_without_scripts_the_chosen_network_still_shows(visit):
    assert row_shown(visit(MODEL, java_script_enabled=False)) == MODEL.chosen


@pytest.mark.parametrize(
    "subject", [AWKWARD_MODEL, AWKWARD_MODEL.network], ids=["model", "network"]
)
def test_the_notebook_display_is_inert_and_whole(visit, subject):
    page = visit(as_html(subject))
    assert page.locator("script, style, img, [id]").count() == 0
    assert page.locator(".drawing").is_visible()
    assert page.locator(".chart").count() == (subject is AWKWARD_MODEL)
    assert page.locator("pre").text_content() == as_text(AWKWARD_MODEL.network)


def test_a_front_table_that_hides_rows_says_so(visit):
    page = visit(MODEL, PHONE)
    cue = page.get_by_text("Scroll the table for all 8 networks")
    expect(cue).to_be_visible()
    page.set_viewport_size(DESKTOP)
    expect(cue).to_be_hidden()
