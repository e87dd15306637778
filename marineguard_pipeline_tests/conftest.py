import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from marineguard_pipeline_tests import studies

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real public data, which is not part of the project."""
    folder = os.environ.get("MARINEGUARD_REFERENCE_DATA")
    if not folder:
        pytest.skip("MARINEGUARD_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("STORE", "STUDY", "DASK_SCHEDULER"):
            patch.delenv(f"MARINEGUARD_{name}", raising=False)
        patch.delenv("DAGSTER_HOME", raising=False)
        patch.setenv("MARINEGUARD_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def built_world(tmp_path_factory):
    """A tiny simulated study, run to the end. Tests that change it take `world` instead."""
    return studies.build_tiny_world(tmp_path_factory.mktemp("world"))


@pytest.fixture
def world(built_world, tmp_path):
    return built_world.copy_to(tmp_path / "world")


@pytest.fixture(scope="session")
def built_shelf(tmp_path_factory):
    """A made-up shelf with one cable and no fault records, run to the end."""
    return studies.build_shelf(tmp_path_factory.mktemp("shelf"))


@pytest.fixture
def shelf(built_shelf, tmp_path):
    return built_shelf.copy_to(tmp_path / "shelf")


@pytest.fixture
def page():
    """A tab of headless Chromium: `MARINEGUARD_CHROMIUM`, else the one on the path."""
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("MARINEGUARD_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        # Pages here are files or on loopback, so no other name need resolve.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
        yield browser.new_page(viewport={"width": 1600, "height": 1000})
        browser.close()
