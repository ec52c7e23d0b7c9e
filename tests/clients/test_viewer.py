"""Drives the viewer in headless Chromium, which must be on PATH or named by $CHROMIUM.

With $SCREENSHOTS set to a folder, each test leaves a picture of its last view there.
"""

import io
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import h5py
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

SAMPLE = Path(__file__).resolve().parents[2] / "config/sample"
HOSTILE = "<img src=x onerror=alert(1)> \"'$(false)' #?%25&+é"
TOKEN = "a-token-for-the-viewer"
CHROMIUM_FLAGS = ["--disable-quic", "--enable-unsafe-swiftshader"]
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) => {
    reportProblem(`${event.violatedDirective} refused ${event.blockedURI}`);
});"""

expect.set_options(timeout=60_000)


def write_huge(path):
    with h5py.File(path, "w") as file:
        image = file.create_dataset("image", (2, 9000, 12000), "u1", chunks=(1, 1000, 1000))
        ramp = np.add.outer(np.arange(1000), np.arange(1000)) // 8
        for step in range(9):
            image[0, step * 1000 : (step + 1) * 1000, step * 1000 : (step + 1) * 1000] = ramp
        line = file.create_dataset("line", (50_000_000,), "f4", chunks=(1_000_000,))
        line[20_000_000:22_000_000] = np.sin(np.arange(2e6) / 50) * np.hanning(2e6)
        table = file.create_dataset("table", (5_000_000,), "i4,S4", chunks=(1000,))
        table[0] = (77, b"top")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewer") / "data"
    shutil.copytree(SAMPLE, folder)
    for name in ["empty", "many", HOSTILE]:
        (folder / name).mkdir()
    for number in range(230):
        (folder / "many" / f"run_{number}").mkdir()
    with h5py.File(folder / HOSTILE / f"{HOSTILE}.h5", "w") as file:
        file.create_group(HOSTILE).create_dataset(HOSTILE, data=[3, 1, 2]).attrs[HOSTILE] = HOSTILE
    (folder / "plain.rec").write_bytes((struct.pack("<II", 0xCED7230A, 4) + b"text") * 3)
    (folder / "cut.h5").write_bytes((SAMPLE / "ocean.nc").read_bytes()[:30])
    write_huge(folder / "huge.h5")
    return folder


@pytest.fixture(scope="module")
def url(serve, root):
    return serve(root)


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in $CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, request):
    """A page that fails its test on a dialog or a breach of the content security policy."""
    context = browser.new_context(
        viewport={"width": 1200, "height": 720},
        http_credentials={"username": "", "password": TOKEN},
        permissions=["clipboard-read", "clipboard-write"],
    )
    problems = []
    context.expose_function("reportProblem", lambda problem: problems.append(problem))
    context.add_init_script(REPORT_VIOLATIONS)
    page = context.new_page()
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{request.node.name}.png")
    context.close()
    assert problems == []


def expect_plot(page, least_colours=50):
    """Waits for something to be drawn: a blank canvas has a colour or two."""
    canvas = page.locator("main canvas")
    for _ in range(50):
        if len(set(Image.open(io.BytesIO(canvas.screenshot())).tobytes())) >= least_colours:
            return
        page.wait_for_timeout(100)
    pytest.fail("the canvas stayed blank")


def expect_images(page, count):
    images = page.locator(".records img")
    expect(images).to_have_count(count)
    expect(images.first).to_have_js_property("naturalWidth", 112)


def link(page, name):
    return page.get_by_role("link", name=name).first


def test_a_nexus_file_opens_on_its_default_plot(page, url):
    page.goto(url)
    link(page, "diffraction.h5").click()
    expect(page.get_by_text("Powder rings during heating")).to_be_visible()
    expect_plot(page)


def test_another_file_opens_on_its_largest_dataset(page, url):
    page.goto(url)
    link(page, "ocean.nc").click()
    expect(page).to_have_url(f"{url}/#/ocean.nc/sst")
    expect_plot(page)
    page.go_back()
    expect(link(page, "flowers.rec")).to_be_visible()


def test_the_address_follows_the_selection_and_back(page, url):
    page.goto(f"{url}/#/diffraction.h5/scan/pattern")
    page.get_by_role("treeitem", name="title").click()
    expect(page).to_have_url(f"{url}/#/diffraction.h5/scan/title")
    page.get_by_role("treeitem", name="log").click()
    expect(page.get_by_text("heating", exact=True).first).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Simulated powder diffraction")).to_be_visible()
    page.go_forward()
    page.reload()
    expect(page.get_by_text("monitor", exact=True)).to_be_visible()


def test_the_requests_on_offer_work(page, url, tmp_path):
    def copied(language):
        page.get_by_role("button", name=language).click()
        page.get_by_role("button", name="Copy", exact=True).click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        return page.evaluate("navigator.clipboard.readText()")

    page.goto(f"{url}/#/diffraction.h5/scan/pattern/intensity")
    expect(page.locator("footer")).to_contain_text("800")
    with h5py.File(SAMPLE / "diffraction.h5") as file:
        expected = file["scan/pattern/intensity"][:]

    subprocess.run(copied("curl"), shell=True, check=True, cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "data.npy"), expected)
    fetched = page.evaluate(f"async () => {{ {copied('JavaScript')} return data; }}")
    np.testing.assert_array_equal(np.float32(fetched), expected)
    program = copied("Python") + "\nnumpy.save('python', data)"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "python.npy"), expected)
    assert "messages" in page.request.get(link(page, "Structure").get_attribute("href")).json()


@pytest.mark.parametrize(("format_", "load"), [("NPY", np.load), ("CSV", np.loadtxt)])
def test_h5web_exports(page, url, format_, load):
    page.goto(f"{url}/#/ocean.nc/time")
    page.get_by_role("tab", name="Matrix").click()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_text(f"Export to {format_}").click()
    assert list(load(download.value.path())) == [14, 104, 195, 287]


def test_images_come_in_pages(page, url):
    page.goto(f"{url}/#/flowers.rec")
    expect_images(page, 60)
    first_label = struct.unpack_from("<f", (SAMPLE / "flowers.rec").read_bytes(), 12)[0]
    expect(page.locator(".label").first).to_have_text(f"{first_label:g}")
    link(page, "Next").click()
    expect(page).to_have_url(f"{url}/#/flowers.rec/records?row=60")
    expect_images(page, 12)
    page.get_by_label("Go to row").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Rows 5 to 64 of 72")).to_be_visible()


def test_plain_records_show_their_sizes(page, url):
    page.goto(f"{url}/#/plain.rec")
    expect(page.locator(".records li")).to_contain_text(["4 B"] * 3)


def test_folders_come_in_pages(page, url):
    page.goto(f"{url}/#/many")
    expect(page.locator(".entries li")).to_have_count(200)
    link(page, "Next").click()
    expect(page.locator(".entries .name")).to_have_text([f"run_{n}" for n in range(200, 230)])


@pytest.mark.parametrize(("name", "reduction"), [("image", "mean"), ("line", "minmax")])
def test_a_huge_dataset_opens_as_an_overview(page, url, name, reduction):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{url}/#/huge.h5/{name}")
    expect(page.get_by_label("Overview")).to_be_visible()
    expect_plot(page)
    assert any(f"reduce={reduction}" in request for request in requests)
    assert not any("/h5grove/data" in request for request in requests)


def test_a_huge_table_shows_its_first_rows(page, url):
    page.goto(f"{url}/#/huge.h5/table")
    expect(page.get_by_label("Overview")).to_contain_text("top")


def test_names_stay_text(page, url):
    page.goto(url)
    link(page, HOSTILE).click()
    link(page, f"{HOSTILE}.h5").click()
    page.get_by_role("treeitem", name=HOSTILE).nth(1).click()
    page.get_by_role("treeitem", name=HOSTILE).nth(2).click()
    expect(page.locator(".breadcrumbs a")).to_have_count(5)
    page.reload()
    expect_plot(page)
    page.get_by_role("tab", name="Inspect").click()
    expect(page.get_by_role("cell", name="onerror").last).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("footer pre")).to_contain_text(quote(HOSTILE, safe=""))


@pytest.mark.parametrize(
    ("path", "words"),
    [("empty", "Nothing here yet"), ("absent", "cannot be shown"), ("cut.h5", "offset")],
)
def test_says_why_there_is_nothing_to_show(page, url, path, words):
    page.goto(f"{url}/#/{path}")
    expect(page.get_by_role("status")).to_contain_text(words)


def test_works_under_a_base_path_with_a_token(page, serve, root):
    tokens = root.parent / "tokens"
    tokens.write_text(f"{TOKEN}\n")
    url = serve(root, "--base-path", "/lab/data", "--token-file", str(tokens))
    page.goto(url)
    link(page, "flowers.rec").click()
    expect_images(page, 60)
    link(page, "slabd").click()
    link(page, "ocean.nc").click()
    expect_plot(page)
    expect(page.locator("footer pre")).to_have_text(
        re.compile(f"Bearer .*{re.escape(url)}/datasets/ocean.nc/sst")
    )


def test_the_tree_opens_in_a_narrow_window(page, url):
    page.set_viewport_size({"width": 400, "height": 720})
    page.goto(f"{url}/#/ocean.nc")
    page.get_by_label("Toggle sidebar").click()
    page.get_by_role("treeitem", name="lat").click()
    expect(page).to_have_url(f"{url}/#/ocean.nc/lat")
    assert page.locator("html").evaluate("e => e.scrollWidth") <= 400


@pytest.mark.parametrize("path", ["", "flowers.rec"])
def test_fits_a_narrow_window(page, url, path):
    page.set_viewport_size({"width": 400, "height": 720})
    page.goto(f"{url}/#/{path}")
    expect(page.locator("main li").last).to_be_visible()
    for element in ["html", "main"]:
        assert page.locator(element).evaluate("e => e.scrollWidth") <= 400
