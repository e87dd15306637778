"""Keeps a test's downloads on this machine, in a cache of its own, and its retries short."""

import socket

import pytest

from marineguard_pipeline.sources.download import fetch


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    resolve = socket.getaddrinfo

    def loopback(host, *rest, **named):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"a test asked for {host}"
        return resolve(host, *rest, **named)

    monkeypatch.setattr(socket, "getaddrinfo", loopback)
    monkeypatch.setattr(fetch, "_down_since", {})
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("MARINEGUARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MARINEGUARD_RETRY_SECONDS", "0.001")
