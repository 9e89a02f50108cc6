import pytest
from playwright.sync_api import expect

from tests.servers import SECRET, Server

COMPILING_MS = 300_000
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("playground") / "data", "tour").start()
    yield started
    started.kill()
    assert "Traceback" not in started.log.read_text()


def visit(page, server, name):
    page.goto(f"{server.url}/dashboard/playground/{name}?token={SECRET}")
    settle(page)
    return page.locator("#answer")


def settle(page):
    expect(page.locator("#view")).to_have_attribute("aria-busy", "false", timeout=COMPILING_MS)


def first_trace(page):
    settle(page)
    return page.locator(".chart").first.evaluate("(chart) => chart.data[0].y")


def test_evidence_moves_the_overhypotheses_and_survives_a_reload(page, server):
    expect(visit(page, server, "overhypothesis")).to_contain_text("brown 99%, obese 39%")
    page.get_by_label("Barratos, weight").fill("obese:3")
    assert first_trace(page) == pytest.approx([0.9871, 0.5482], abs=1e-4)
    page.reload()
    expect(page.locator("#answer")).to_contain_text("obese 55%")
    expect(page.get_by_label("Barratos, weight")).to_have_value("obese:3")
    page.get_by_role("button", name="Kinds").click()
    expect(page.locator("#charts")).to_contain_text("Which categories are of one kind?")


def test_a_burst_of_edits_sends_only_the_first_and_the_last(page, server):
    visit(page, server, "overhypothesis")
    sent = []
    page.on("request", lambda request: sent.append(request.post_data_json))
    page.get_by_label("Prior mean of α").evaluate("""(slider) => {
      for (let stop = 0; stop <= slider.max; stop++) {
        slider.value = stop;
        slider.dispatchEvent(new Event("input"));
      }
    }""")
    assert first_trace(page)[1] < 0.39
    assert [body["settings"]["alpha_mean"] for body in sent] == [0.01, 100]


def test_blocks_can_be_added_and_a_mistake_is_explained(page, server, expected_errors):
    expected_errors.append("status of 422")
    answer = visit(page, server, "schema")
    page.get_by_role("button", name="Features").click()
    expect(answer).to_contain_text("“o+” to activate the machine on 73%")
    page.get_by_role("button", name="Add block").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(MARKUP)
    page.get_by_label("Block to predict").select_option(MARKUP)
    expect(answer).to_contain_text(MARKUP)
    page.get_by_label("o1, failures").fill("-2")
    expect(answer).to_have_text("Row 3: expected whole numbers from 0 to 1000.")
    page.get_by_role("button", name="Remove o1").click()
    expect(answer).to_contain_text("The learner expects")
    assert page.locator("main img").count() == 0


def test_one_more_link_turns_a_chain_into_a_ring_on_a_phone(new_page, server):
    page = new_page(viewport={"width": 360, "height": 700})
    answer = visit(page, server, "mailroom")
    page.get_by_role("button", name="Chain").click()
    page.get_by_label("These are all the links").check()
    expect(answer).to_contain_text("“chain”, at 69%")
    page.get_by_label("Di, Ana").fill("1")
    expect(answer).to_contain_text("“ring”")
    expect(answer).to_be_in_viewport()
    page.get_by_role("button", name="Add employee").click()
    expect(page.get_by_label("Ana, e1")).to_have_value("0")
    settle(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
