"""Requests to one server. Its error pages may quote a record or the key, so only their status is shown."""

import ipaddress
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import httpx

from storeroom._progress import track
from storeroom.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

KEY_VARIABLE = "STOREROOM_API_KEY"
AT_ONCE = 4
_SECONDS_TO_ANSWER = 300.0
_PAUSES = (0.5, 1, 2, 4, 8, 16)
_LONGEST_PAUSE = 60.0
_WORTH_ANOTHER_TRY = (408, 429, 500, *range(502, 600))
# llama.cpp answers 500 whenever the model happens to write a broken character.
_REPEATS_OF_A_TRIAL = 11


def checked_address(address: str, allow_remote: bool) -> httpx.URL:
    """With the path under which chat/completions stands."""
    try:
        url = httpx.URL(address.rstrip("/").removesuffix("/chat/completions"))
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.userinfo or url.query or url.fragment:
        raise InputError(
            f"--model must be a plain address, as in http://localhost:8080/v1. A key goes in {KEY_VARIABLE}."
        )
    if not (allow_remote or is_local(url)):
        raise InputError(
            f"An audit sends the person's records, and some of other people's, to {url.host}"
            + ", unencrypted" * (url.scheme == "http")
            + ". Nothing was sent. Pass --allow-remote if that server may see them."
        )
    return url if url.path.strip("/") else url.copy_with(path="/v1")


def is_local(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


class Connection:
    def __init__(self, url: httpx.URL, key: str) -> None:
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has.")
        self.url = url
        # A proxy from the environment would carry a local server's requests off the machine.
        self._client = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(_SECONDS_TO_ANSWER, connect=10),
            trust_env=not is_local(url),
        )

    def beside(self, path: str) -> str:
        """The address of one of a server's own routes, which stand beside /v1."""
        return str(self.url.join(path))

    def ask(self, path: str, body: dict[str, Any] | None = None, trial: bool = False) -> Any:
        """The JSON that comes back, or None if the server will not take this request.

        In a `trial` of what the server can do, its own failure is such a refusal too, if it fails every time.
        """
        pauses, repeats = list(_PAUSES), _REPEATS_OF_A_TRIAL
        while True:
            try:
                response = self._send(path, body)
            except httpx.ReadTimeout:
                raise self.fault(f"gave no answer in {_SECONDS_TO_ANSWER:.0f} s") from None
            except httpx.HTTPError as error:
                cause, wanted = f"cannot be reached, or broke off ({type(error).__name__})", ""
            else:
                is_refusal = trial and response.status_code == 500
                if is_refusal and repeats:
                    repeats -= 1
                    continue
                if is_refusal or response.status_code not in _WORTH_ANOTHER_TRY:
                    return self._content(response, trial)
                cause, wanted = (
                    f"keeps answering {response.status_code}",
                    response.headers.get("retry-after", ""),
                )
            if not pauses:
                raise self.fault(cause)
            pause = pauses.pop(0)
            time.sleep(min(_LONGEST_PAUSE, float(wanted) if wanted.isdecimal() else pause))

    def _send(self, path: str, body: dict[str, Any] | None) -> httpx.Response:
        response = self._client.request("GET" if body is None else "POST", path, json=body)
        if (moved := response.next_request) and (moved.url.scheme, moved.url.netloc) == (
            self.url.scheme,
            self.url.netloc,
        ):
            return self._client.send(moved)
        return response

    def _content(self, response: httpx.Response, trial: bool) -> Any:
        if response.is_redirect and not trial:
            raise self.fault("redirects elsewhere, which is not followed. Give the address that answers")
        if response.status_code in (401, 403) and not trial:
            raise self.fault(f"answers {response.status_code}. Put its key in {KEY_VARIABLE}")
        try:
            return response.json() if response.is_success else None
        except ValueError:
            return None

    def each(self, function: Callable[[T], R], items: Sequence[T], label: str) -> list[R]:
        """A few at a time. After a failure, nothing more is sent."""
        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            return [
                future.result() for future in track([pool.submit(function, item) for item in items], label)
            ]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def fault(self, cause: str) -> InputError:
        return InputError(f"The server at {self.url} {cause}. There is no verdict.")

    def close(self) -> None:
        self._client.close()


def part(document: Any, *path: str | int) -> Any:
    """What stands at this path in a server's JSON, or None."""
    try:
        for step in path:
            document = document[step]
    except (KeyError, IndexError, TypeError):
        return None
    return document
