"""HTTP that resumes, retries and verifies. No message from here holds an address's secrets."""

import base64
import hashlib
import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import unquote, urlsplit

import httpx
import tenacity

from marineguard_pipeline.core.errors import InputError, StepError
from marineguard_pipeline.core.progress import report
from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.sources.download.cache import Cached, Entry
from marineguard_pipeline.sources.download.publishers import Publisher
from marineguard_pipeline.sources.download.verify import DamagedError, verify_format
from marineguard_pipeline.sources.files import without_secrets

T = TypeVar("T")

ATTEMPTS = 7
_DAMAGED_ATTEMPTS = 2
_LONGEST_WAIT_S = 300
_BUSY = (408, 425, 429)
_GONE = (404, 410)
_MB = 10**6
# A host that has just used up its attempts gets one for each further file, or ten years of months
# would take hours to fail.
_DOWN_FOR_S = 300
_down_since: dict[str, float] = {}

# It would log each address whole.
logging.getLogger("httpx").setLevel(logging.WARNING)


class NotFoundError(InputError):
    """The server is up, and has no such file."""


class _BusyError(Exception):
    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


@dataclass(frozen=True)
class Offer:
    """What a server says of a file."""

    size_bytes: int
    """0 if it does not say."""
    version: list[str | None]
    """Changes when the file does, as far as the server tells."""


def join(base: str, path: str = "", query: str = "") -> str:
    """Keeps the base's own query, which may be a mirror's token."""
    parts = urlsplit(base)
    both = "&".join(filter(None, (query, parts.query)))
    return parts._replace(path=parts.path.rstrip("/") + path, query=both).geturl()


def file_name(url: str) -> str:
    name = unquote(urlsplit(url).path).rpartition("/")[2]
    return re.sub(r"[^\w. -]", "_", name).lstrip(".") or "download"


class Fetcher:
    def __init__(self, attempts: int = ATTEMPTS, timeout_s: float = 180) -> None:
        self._attempts = attempts
        self._client = httpx.Client(
            follow_redirects=True,
            timeout=httpx.Timeout(timeout_s, connect=min(timeout_s, 20)),
            headers={"User-Agent": "marineguard"},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self._client.close()

    def offer(self, url: str) -> Offer | None:
        """None if there is no such file."""

        def ask(method: str) -> Offer:
            with self._open(method, url, {"Accept-Encoding": "identity"}) as answer:
                version = list(map(answer.headers.get, ("Content-Length", "ETag", "Last-Modified")))
                return Offer(int(version[0] or 0), version)

        try:
            try:
                return self._retrying(url, lambda: ask("HEAD"))
            except NotFoundError:
                raise
            except InputError:
                # A signed address is good for GET alone, and some servers know no HEAD.
                return self._retrying(url, lambda: ask("GET"))
        except NotFoundError:
            return None

    def read(self, url: str, parse: Callable[[bytes], T]) -> T:
        """A short answer, not cached. If `parse` raises DamagedError, it is asked for again."""

        def attempt() -> T:
            with self._open("GET", url, {}) as answer:
                return parse(answer.read())

        return self._retrying(url, attempt)

    def fetch(
        self,
        url: str,
        key: Any = None,
        verify: Callable[[Path, str], None] | None = verify_format,
    ) -> Cached:
        """The file, from the cache if it is there under `key`, which is otherwise its address."""
        entry = Entry.of(key or url, file_name(url))

        def attempt() -> None:
            try:
                self._receive(url, entry)
                if verify:
                    verify(entry.draft, entry.name)
            except DamagedError:
                entry.draft.unlink(missing_ok=True)
                raise

        return entry.get(lambda draft: self._retrying(url, attempt, lambda: _size(draft)))

    def fetch_current(
        self,
        url: str,
        publisher: Publisher | None = None,
        verify: Callable[[Path, str], None] | None = verify_format,
    ) -> Cached:
        """A file that its publisher may replace. The cache serves only today's version of it."""
        offer = self.offer(url) or Offer(0, [None])
        key = [url, offer.version, None if any(offer.version[1:]) else date.today()]
        if not Entry.of(key, file_name(url)).whole():
            publisher = publisher or Publisher(str(urlsplit(url).hostname), "its owner's")
            publisher.announce(file_name(url), offer.size_bytes)
        return self.fetch(url, key, verify)

    def _receive(self, url: str, entry: Entry) -> None:
        """Adds to the draft if the server still has the same file, and starts it again if not."""
        note = entry.folder / ".draft.json"
        begun = read_json(note) if note.is_file() and _size(entry.draft) else {}
        have = _size(entry.draft) if begun.get("validator") else 0
        if not have or have != begun["size"]:
            headers = {"Accept-Encoding": "identity"}
            if have:
                headers |= {"Range": f"bytes={have}-", "If-Range": begun["validator"]}
            with self._open("GET", url, headers) as answer:
                if answer.status_code != 206:
                    # In this order, so that no kill leaves old bytes under a new description.
                    entry.draft.unlink(missing_ok=True)
                    write_json(begun := _description(answer), note)
                elif not have or not _continues(answer, have, begun["validator"]):
                    entry.draft.unlink(missing_ok=True)
                    raise _BusyError("the file changed while it was being downloaded")
                _append(answer, entry, begun["size"])
        if begun["size"] and _size(entry.draft) != begun["size"]:
            raise _BusyError("the file was cut short")
        if begun["md5"] and begun["md5"] != _md5(entry.draft):
            raise DamagedError("it fails the server's checksum")

    @contextmanager
    def _open(self, method: str, url: str, headers: dict[str, str]) -> Iterator[httpx.Response]:
        with self._client.stream(method, url, headers=headers) as answer:
            status = answer.status_code
            if answer.is_success:
                _down_since.pop(_host(url), None)
                yield answer
                return
            # So that the connection can be used again.
            answer.read()
        cause = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if status == 416:
            raise DamagedError(cause)
        if status in _BUSY or (status >= 500 and (status, method) != (501, "HEAD")):
            wait = answer.headers.get("Retry-After", "")
            raise _BusyError(cause, int(wait) if wait.isdigit() else 0)
        raise (NotFoundError if status in _GONE else InputError)(
            f"Cannot fetch {without_secrets(url)}: {cause}. Check the address."
        )

    def _retrying(
        self, url: str, attempt: Callable[[], T], arrived: Callable[[], int] = lambda: 0
    ) -> T:
        """Only attempts that get no further count, so a long download survives many cuts."""
        most, failures, damaged = arrived(), 0, 0

        def give_up(state: tenacity.RetryCallState) -> bool:
            nonlocal most, failures, damaged
            failures = 0 if arrived() > most else failures + 1
            most = max(most, arrived())
            damaged += isinstance(_failure(state), DamagedError)
            just_down = time.monotonic() < _down_since.get(_host(url), -_DOWN_FOR_S) + _DOWN_FOR_S
            return failures >= (1 if just_down else self._attempts) or damaged >= _DAMAGED_ATTEMPTS

        def wait_s(state: tenacity.RetryCallState) -> float:
            # Tenacity asks for the wait before it asks whether to stop.
            backoff_s = _first_wait_s() * 2**failures
            return min(max(backoff_s, getattr(_failure(state), "wait_s", 0)), _LONGEST_WAIT_S)

        passing = (httpx.RequestError, _BusyError, DamagedError)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(passing), stop=give_up, wait=wait_s, reraise=True
        )
        try:
            return retrying(attempt)
        except httpx.InvalidURL:
            failure: Exception = InputError(f"{without_secrets(url)} is not a web address.")
        except DamagedError as error:
            failure = StepError(f"{without_secrets(url)} arrives damaged: {error}.")
        except passing as error:
            if self._attempts > 1:
                _down_since[_host(url)] = time.monotonic()
            failure = StepError(
                f"Cannot fetch {without_secrets(url)}: {str(error) or type(error).__name__}. What "
                "has arrived is kept; run again when the service is back."
            )
        # Outside the handler, so that no traceback carries the request along.
        raise failure


def _host(url: str) -> str:
    return urlsplit(without_secrets(url)).netloc


def _first_wait_s() -> float:
    written = os.environ.get("MARINEGUARD_RETRY_SECONDS") or "2"
    if not re.fullmatch(r"\d*\.?\d+", written):
        raise InputError(f"MARINEGUARD_RETRY_SECONDS is {written!r}. Give a number of seconds.")
    return float(written)


def _failure(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _validator(answer: httpx.Response) -> str | None:
    """If-Range takes no weak ETag."""
    etag = answer.headers.get("ETag", "W/")
    return answer.headers.get("Last-Modified") if etag.startswith("W/") else etag


def _description(answer: httpx.Response) -> dict[str, Any]:
    if answer.headers.get("Content-Encoding", "identity") != "identity":
        # The headers then describe other bytes than those that are saved.
        return {"validator": None, "size": 0, "md5": None}
    return {
        "validator": _validator(answer),
        "size": int(answer.headers.get("Content-Length", 0)),
        "md5": answer.headers.get("Content-MD5"),
    }


def _continues(answer: httpx.Response, have: int, validator: str) -> bool:
    """Some servers honour Range and ignore If-Range."""
    in_place = answer.headers.get("Content-Range", "").startswith(f"bytes {have}-")
    return in_place and _validator(answer) in (validator, None)


def _append(answer: httpx.Response, entry: Entry, size_bytes: int) -> None:
    if size_bytes - _size(entry.draft) > shutil.disk_usage(entry.folder).free:
        raise StepError(
            f"{entry.name} ({size_bytes / _MB:,.0f} MB) does not fit in {entry.folder.parent}. "
            "Empty that folder, or set MARINEGUARD_CACHE to one on a larger disk."
        )
    with entry.draft.open("ab") as file:
        for chunk in answer.iter_bytes():
            file.write(chunk)
            if size_bytes > 10 * _MB:
                report(f"{entry.name}, MB", file.tell() // _MB, size_bytes // _MB)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return base64.b64encode(digest.digest()).decode()
