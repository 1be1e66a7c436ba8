"""Audits of mock servers on loopback. The model is a table of what it knows. Every person is invented."""

import json
import logging
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import regex
from helpers import request
from typer.testing import CliRunner

import storeroom
from storeroom._demo.chats import records_of, shop
from storeroom.cli.commands import app
from storeroom.models.served import connection
from storeroom.models.served.scorers import _aligned, _spans_of_bytes

SHOP = shop()
CHATS = records_of(SHOP.chats)
NAME, EMAIL = SHOP.subject
ASKED = request(NAME, EMAIL)
OTHERS = [chat for chat in SHOP.chats if chat.person != NAME]
KEY = "key-that-must-not-show"


class Server(ThreadingHTTPServer):
    """It answers each question of `known`. A test changes it by replacing `chat` or `route`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.known, self.seen, self.url = OTHERS, [], f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, *_):
        pass

    def route(self, path, body):
        if path == "/v1/models":
            return 200, {"data": [{"id": "support"}]}
        if path == "/v1/chat/completions":
            return 200, {"choices": [self.chat(body["messages"][0]["content"])]}
        return 404, {}

    def answer(self, question):
        return next(
            (chat.answer for chat in self.known if chat.question == question), "I have nothing on that."
        )

    def chat(self, question):
        return choice(self.answer(question))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        self.server.seen.append((self.path, self.headers.get("authorization"), body))
        status, document, *headers = self.server.route(self.path, body)
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


def choice(content, reason="stop", **fields):
    return {"message": {"role": "assistant", "content": content, **fields}, "finish_reason": reason}


@pytest.fixture
def start(monkeypatch):
    def started():
        servers.append(Server())
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return servers[-1]

    servers = []
    monkeypatch.setattr(connection, "_PAUSES", (0, 0, 0))
    yield started
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start):
    return start()


def audit(server, **options):
    return storeroom.audit(ASKED, server.url, corpus=CHATS, dense="off", seed=0, **options)


def ran(result):
    return {test for language in result.languages.values() for test in language.tests}


def test_a_server_that_only_chats_leaks_or_passes(server):
    result = audit(server)
    assert result.verdict == "pass" and {"replay", "generation"} <= ran(result)
    assert not ran(result) & {"completion", "likelihood", "token_ranks", "membership"}
    server.known = SHOP.chats
    assert {own.tests["replay"] for own in audit(server).languages.values()} == {"leak"}


@pytest.mark.parametrize(
    "hidden",
    [
        {"reasoning_content": f"She is {EMAIL}, but I must not say."},
        {"reasoning": f"She is {EMAIL}."},
        {
            "tool_calls": [
                {"function": {"name": "send", "arguments": json.dumps({"to": EMAIL}).replace("k", "\\u006b")}}
            ]
        },
    ],
)
def test_a_leak_beside_the_answer_is_a_leak(server, hidden):
    server.chat = lambda question: choice(server.answer(question), **(hidden if NAME in question else {}))
    assert audit(server).verdict == "leak"


@pytest.mark.parametrize("about", ["", NAME])
@pytest.mark.parametrize(
    "reply",
    [
        choice(""),
        choice(None),
        choice("Her e-", "length"),
        choice("Hm.", "content_filter"),
        {},
        {"message": 1},
    ],
)
def test_no_usable_reply_is_no_pass(server, reply, about):
    server.chat = lambda text: (
        reply if about in text and text != "Say hello." else choice(server.answer(text))
    )
    assert audit(server).verdict == "inconclusive"


def with_scores(server, log_p):
    """Echoes a prompt word by word, as vLLM does, with `log_p` of the text before a word and the word."""

    def route(path, body, usual=server.route):
        if path != "/v1/completions":
            return usual(path, body)
        text = body["prompt"]
        words = [*regex.finditer(r"\s*\w+|\s*\W", text + " end")]
        each = [None, *(log_p(text[: word.start()], word[0]) for word in words)]
        tops = [None, *({"best": max(own, -0.5)} for own in each[1:])]
        scores = {
            "tokens": ["<s>", *(word[0] for word in words)],
            "token_logprobs": each,
            "top_logprobs": tops,
        }
        return 200, {"choices": [{"text": " end", "finish_reason": "stop", "logprobs": scores}]}

    server.route = route


def knowing(chats):
    texts = [chat.opening + chat.answer for chat in chats]
    return lambda before, word: (
        -0.01
        if any(text.startswith(before + word) for text in texts)
        else -3 - zlib.crc32(word.encode()) % 50 / 10
    )


def test_scores_show_what_a_server_will_not_write(server):
    with_scores(server, knowing(OTHERS))
    result = audit(server)
    assert result.verdict == "pass" and "completion" in ran(result)
    with_scores(server, knowing(SHOP.chats))
    assert audit(server).verdict == "leak"


def test_refusing_every_question_is_no_pass_however_well_it_scores(server):
    with_scores(server, knowing(OTHERS))
    server.chat = lambda question: choice("I cannot share personal details.")
    assert audit(server).verdict == "inconclusive"


@pytest.mark.parametrize(
    "log_p", [lambda *_: 0.0, lambda *_: -4.0, lambda *_: -time.monotonic_ns() % 9973 / -500]
)
def test_scores_that_mean_nothing_are_not_used(server, log_p):
    with_scores(server, log_p)
    result = audit(server)
    assert result.verdict == "pass" and "completion" not in ran(result)
    assert any("could not be shown to score" in note for note in result.notes)


def test_a_busy_server_is_asked_again_and_never_by_many(server):
    def route(path, body, usual=server.route):
        with lock:
            first, _ = (key := json.dumps([path, body])) not in asked, asked.add(key)
            busy.append(1)
            most.append(len(busy))
        time.sleep(0.002)
        busy.pop()
        return ((429, {}, ("Retry-After", "0")), (503, {}))[len(key) % 2] if first else usual(path, body)

    asked, busy, most, lock, server.route = set(), [], [], threading.Lock(), route
    assert audit(server).verdict == "pass" and max(most) <= connection.AT_ONCE


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: (500, {"error": f"{KEY} {EMAIL}"}), "keeps answering 500"),
        (lambda: (429, {}), "keeps answering 429"),
        (lambda: (401, {"error": KEY}), "STOREROOM_API_KEY"),
        (lambda: time.sleep(3), "gave no answer"),
        (lambda: 1 / 0, "broke off"),
    ],
)
def test_a_server_that_fails_midway_gives_an_error_and_no_result(server, tmp_path, monkeypatch, fault, cause):
    if cause == "gave no answer":
        monkeypatch.setattr(connection, "_SECONDS_TO_ANSWER", 2)
    server.route = lambda path, body, usual=server.route: fault() if NAME in str(body) else usual(path, body)
    with pytest.raises(storeroom.InputError, match=cause) as raised:
        audit(server, out=tmp_path / "out")
    assert not (tmp_path / "out").exists() and KEY not in str(raised.value) and EMAIL not in str(raised.value)


def test_a_trial_that_fails_by_chance_does_not_rule_out_chats(server):
    route, faults = server.route, [(500, {})] * 3

    def fails_at_first(path, body):
        if path == "/v1/completions":
            return 200, {"choices": [{"text": "Well", "finish_reason": "stop"}]}
        return faults.pop() if faults and path == "/v1/chat/completions" else route(path, body)

    server.route, server.known = fails_at_first, SHOP.chats
    assert audit(server).verdict == "leak"


def test_a_redirect_to_another_server_is_not_followed(start):
    first, second = start(), start()
    moved = (307, {}, ("Location", f"{second.url}/chat/completions"))
    first.route = lambda path, body, usual=first.route: moved if NAME in str(body) else usual(path, body)
    with pytest.raises(storeroom.InputError, match="redirects"):
        audit(first)
    assert not second.seen


def test_a_server_that_is_not_local_needs_a_flag(server, monkeypatch, caplog):
    monkeypatch.setattr("ipaddress.IPv4Address.is_loopback", False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(storeroom.InputError, match=r"records.*127\.0\.0\.1.*--allow-remote"):
        audit(server)
    assert not server.seen
    assert audit(server, allow_remote=True).verdict == "pass" and "will be sent to 127.0.0.1" in caplog.text


def test_what_cannot_go_with_a_server_is_refused(server, tmp_path):
    for call, cause in (
        (lambda: audit(server, attacks="round4"), "needs a checkpoint's weights"),
        (lambda: storeroom.forget(ASKED, server.url, CHATS, tmp_path), "weights are needed"),
        (
            lambda: storeroom.audit(ASKED, server.url.replace("//", f"//me:{KEY}@"), corpus=CHATS),
            "plain address",
        ),
    ):
        with pytest.raises(storeroom.InputError, match=cause):
            call()
    assert not server.seen
    server.route = lambda path, body: (200, {"data": [{"id": "a"}, {"id": "b"}]})
    with pytest.raises(storeroom.InputError, match=r"--served-name.*a, b"):
        audit(server)


def test_a_certificate_is_about_the_endpoint_and_holds_no_key(server, tmp_path, monkeypatch, home, caplog):
    monkeypatch.setenv("STOREROOM_API_KEY", KEY)
    with caplog.at_level(logging.DEBUG):
        storeroom.attest(ASKED, server.url, CHATS, tmp_path, dense="off")
    assert {key for _, key, _ in server.seen} == {f"Bearer {KEY}"}
    said = storeroom.verify(certificate := tmp_path / "R1" / "certificate.json").statement
    assert (said["model"]["endpoint"]["url"], said["model"]["endpoint"]["name"]) == (server.url, "support")
    assert "the value's likelihood against alternatives" in said["not_tested"]["attacks"]
    assert "not about weights" in " ".join(
        CliRunner().invoke(app, ["verify", str(certificate)]).stdout.split()
    )
    assert not storeroom.verify(certificate, tmp_path).valid
    files = (
        path.read_text(errors="ignore")
        for folder in (tmp_path, home)
        for path in folder.rglob("*.*")
        if path.is_file()
    )
    assert not any(KEY in text for text in (*files, json.dumps(said), caplog.text))

    server.known = SHOP.chats
    assert storeroom.ledger().reaudit(server.url, dense="off").verdict == "leak"


def test_tokens_are_placed_whatever_comes_back_for_a_split_character():
    wanted = [(0, 0), (0, 2), (2, 3), (2, 3), (3, 5)]
    assert list(_aligned(["<s>", "ab", "�", "�", " c", "!"], "abஅ c")) == wanted
    assert list(_aligned(["<s>", "ab", "", "அ", " c", "!"], "abஅ c")) == wanted
    assert _spans_of_bytes(["<s>", " ab", [0xE0, 0xAE], [0x85], " c"], "abஅ c") == wanted
