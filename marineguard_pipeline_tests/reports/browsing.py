"""A page of the product, as a reader meets it."""

import base64
import gzip
import io
import json
import re

from PIL import Image


def packed_data(path):
    """What the page's map is drawn from."""
    text = re.search(r'<script id="atlas"[^>]*>([^<]*)<', path.read_text()).group(1)
    return json.loads(gzip.decompress(base64.b64decode(text)))


def open_page(page, path):
    """Returns a list that gathers console errors, and requests for anything but the page."""
    trouble = []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on(
        "request",
        lambda request: (
            request.url == path.as_uri()
            or request.url.startswith(("data:", "blob:"))
            or trouble.append(request.url)
        ),
    )
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
    return trouble


def on_screen(page, lat, lon):
    """Where the map shows a position, once it is scrolled into view."""
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map").bounding_box()
    at = page.evaluate("at => map.latLngToContainerPoint(at)", [lat, lon])
    return box["x"] + 1 + at["x"], box["y"] + 1 + at["y"]


def colour_at(page, lat, lon):
    """What a reader sees there."""
    x, y = on_screen(page, lat, lon)
    png = page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    return Image.open(io.BytesIO(png)).convert("RGB").getpixel((0, 0))
