"""The size of a store's report, and how soon headless Chromium can use it."""

import argparse
import os
import shutil
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

# Resolves once the frame after the action has been painted.
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
_ACTIONS = {
    "zoom_s": "map.setZoom(map.getZoom() + 2, {animate: false})",
    "pan_s": "map.panBy([600, 0], {animate: false})",
    "layer_s": "document.querySelectorAll('[name=layer]')[1].click()",
    "choose_s": "document.querySelector('a[data-cable]:not([data-from])').click()",
}


def main(arguments: list[str]) -> dict:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="a built study's store")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args(arguments)
    report = (options.store / "results" / "report.html").resolve()
    if not report.is_file():
        parser.error(f"There is no {report}. Build it with `marineguard run`.")
    chromium = os.environ.get("MARINEGUARD_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        runs = [_visit(browser, report) for _ in range(options.repeats)]
        browser.close()
    seconds = {name: round(median(run[name] for run in runs), 2) for name in runs[0]}
    return {"size_mb": round(report.stat().st_size / 1e6, 2), **seconds}


def _visit(browser: Browser, report: Path) -> dict[str, float]:
    """In a fresh tab. Usable means that the map and the strip chart are drawn, and answer."""
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    errors: list[Exception] = []
    page.on("pageerror", lambda error: errors.append(error))
    start = time.perf_counter()
    page.goto(report.as_uri())
    page.wait_for_selector("body[data-ready]")
    page.evaluate(f"document.querySelector('#map').scrollIntoView(); {_PAINTED}")
    seconds = {"usable_s": time.perf_counter() - start}
    for name, action in _ACTIONS.items():
        start = time.perf_counter()
        page.evaluate(f"{action}; {_PAINTED}")
        seconds[name] = time.perf_counter() - start
    page.close()
    if errors:
        raise errors[0]
    return seconds
