"""Makes the README's picture: `python scripts/make_report_picture.py STORE`, of the built demo."""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, GAP = 1280, 1490, 24
CABLE = "sim-indian-02"

report = Path(sys.argv[1]).resolve() / "results" / "report.html"
picture = Image.new("RGB", (2 * WIDTH + GAP, HEIGHT), "#d9dee5")
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.goto(report.as_uri())
    page.wait_for_selector("body[data-ready]")
    if not page.locator(".bar mark").count():
        sys.exit("That study is not simulated, and its sources' licences may forbid a picture.")
    picture.paste(Image.open(io.BytesIO(page.screenshot())), (0, 0))
    page.get_by_label("Past faults").check()
    page.select_option("#cable", label=f"{CABLE} (simulated)")
    page.click(".bar a:text-is('Map')")
    page.locator(".u-over").first.hover(position={"x": 20, "y": 60})
    page.wait_for_timeout(500)
    picture.paste(Image.open(io.BytesIO(page.screenshot())), (WIDTH + GAP, 0))
picture.save(Path(__file__).parents[1] / "docs" / "report.png", optimize=True)
