"""Overlaying runs in the report, and turning their meshes."""

import pytest
from playwright.sync_api import expect

PICTURES = "[...document.querySelectorAll('#shapes canvas')].map((canvas) => canvas.toDataURL())"
CHOSEN = "['metric', 'seed', 'object', 'exposure'].map((id) => document.getElementById(id).value)"


def pictures(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.evaluate(PICTURES)


def centre(page):
    canvas = page.locator("#shapes canvas").first
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def touch(page, *fingers):
    """Each finger goes from (x, y) to (x, y)."""
    session = page.context.new_cdp_session(page)
    for kind, end in (("touchStart", 0), ("touchMove", 1)):
        points = [dict(zip("xy", finger[end], strict=True)) for finger in fingers]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_another_run_is_overlaid_resets_nothing_and_comes_back_from_the_address(page):
    page.select_option("#metric", "fscore@1")
    page.select_option("#seed", "1")
    page.select_option("#object", index=1)
    page.locator("#exposure").fill("0")
    expect(page.locator("#shapes")).to_contain_text("Exposure 1,")
    page.get_by_label("Zoom in").click()
    chosen, heat_map = page.evaluate(CHOSEN), page.locator(".map").first.inner_html()

    page.get_by_text("Add or remove runs").click()
    page.fill("#find", "BATCH")
    expect(page.locator(".groups label:visible")).to_have_text(["SDFNet VC, 2.5D, batch"])
    page.locator(".groups label:visible").click()
    expect(page.locator("#shapes canvas")).to_have_count(3)
    expect(page.locator("#curves .curve")).to_have_count(2)
    expect(page.locator("#curves .level")).to_have_count(1)  # shared, and with no ceiling
    assert "exposure 2:" in page.locator("#curves .curve title").last.text_content()
    assert (page.evaluate(CHOSEN), page.locator(".map").first.inner_html()) == (chosen, heat_map)

    shown = pictures(page)
    page.reload()
    expect(page.locator("#shapes canvas")).to_have_count(3)
    assert (page.evaluate(CHOSEN), pictures(page)) == (chosen, shown)
    page.get_by_label("Ceiling").check()
    expect(page.locator("#curves .level")).to_have_count(2)


def test_an_address_from_another_report_shows_what_it_can(page, results, own):
    query = f"run=gone&run={own.run}&metric=constructor&over=toString&seed=9&zoom=x&pitch=1e9"
    page.goto(f"{(results / 'report.html').as_uri()}?{query}")
    expect(page.locator("#shapes canvas")).to_have_count(2)
    expect(page.locator("#curves .curve")).to_have_count(1)
    page.locator("#chosen button").click()
    expect(page.locator("#scores")).to_be_hidden()


def test_the_slider_changes_the_prediction_and_not_the_truth(page):
    prediction, truth = pictures(page)
    page.locator("#exposure").fill("0")
    expect(page.locator("#shapes")).to_contain_text("Exposure 1,")
    earlier, same_truth = pictures(page)
    assert earlier != prediction and same_truth == truth


@pytest.mark.parametrize("gesture", ["mouse", "touch", "pinch"])
def test_every_mesh_follows_a_gesture_and_reset_undoes_it(page, gesture):
    before, (x, y) = pictures(page), centre(page)
    if gesture == "mouse":
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 60, 60)
        page.mouse.up()  # outside the viewer
    elif gesture == "touch":
        touch(page, [(x, y), (x + 60, y + 30)])
    else:
        touch(page, [(x - 20, y), (x - 40, y)], [(x + 20, y), (x + 40, y)])
    page.wait_for_url("**zoom=2*" if gesture == "pinch" else "**yaw=70*")
    page.mouse.move(x + 9, y + 9)  # the drag has ended
    after = pictures(page)
    assert all(old != new for old, new in zip(before, after, strict=True))
    page.reload()  # which draws each mesh anew, from the one view
    expect(page.locator("#shapes canvas")).to_have_count(2)
    assert pictures(page) == after
    page.get_by_role("button", name="Reset").click()
    assert pictures(page) == before
