import pytest
from fastapi.testclient import TestClient

from groundwatch_dashboards.app import create_app
from groundwatch_monitor.model.errors import UsageError

TOKEN = "a-token-of-enough-length"


def client(timeline, peer="127.0.0.1", url="http://127.0.0.1:8787", **settings):
    timeline.restart(**settings)
    return TestClient(create_app(timeline.parts, "command-token", serves_pages=True), url, client=(peer, 1))


@pytest.mark.parametrize("web", [{"host": "0.0.0.0"}, {"host": "0.0.0.0", "user_header": "X-User"}])
def test_it_refuses_to_listen_beyond_loopback_without_sign_in(timeline, web):
    with pytest.raises(UsageError, match="trusted_proxies"):
        client(timeline, web=web)


def test_host_and_origin_are_checked(timeline):
    browser = client(timeline)
    assert browser.get("/queue").status_code == 200
    assert browser.get("/queue", headers={"host": "rebound.example"}).status_code == 403
    assert browser.post("/queue/hold", headers={"origin": "http://127.0.0.1:8787"}).status_code == 200
    assert browser.post("/queue/hold", headers={"origin": "http://127.0.0.1:9999"}).status_code == 403
    assert browser.post("/queue/hold", headers={"origin": "null"}).status_code == 403


def test_a_token_signs_in_and_leads_on_to_the_link(timeline):
    web = {"host": "0.0.0.0", "tokens": {"first": TOKEN}}
    browser = client(timeline, url="https://watch.example", public_url="https://watch.example", web=web)
    assert browser.post("/api/list_queue", json={}).status_code == 401
    assert "/sign-in?next=%2Fgolden" in str(browser.get("/golden", headers={"accept": "text/html"}).url)
    assert browser.post("/sign-in", data={"entry": "wrong"}).status_code == 401
    page = browser.post("/sign-in", data={"entry": TOKEN, "next": "/golden"})
    assert (page.url.path, ">first</a>" in page.text, TOKEN in page.text) == ("/golden", True, False)
    away = browser.post(
        "/sign-in", data={"entry": TOKEN, "next": "//elsewhere.example"}, follow_redirects=False
    )
    assert away.headers["location"] == "/"


def signed_in(timeline):
    browser = client(timeline, web={"tokens": {"first": TOKEN}})
    reply = browser.post("/sign-in", data={"entry": TOKEN}, follow_redirects=False)
    return browser, reply.headers["set-cookie"].partition(";")[0]


def is_admitted(timeline, cookie, token=TOKEN):
    """After a restart, from a browser that has only this cookie."""
    browser = client(timeline, web={"tokens": {"first": token}})
    return browser.post("/api/list_queue", json={}, headers={"cookie": cookie}).status_code != 401


def test_a_cookie_is_no_token_and_signing_out_ends_only_its_own_session(timeline):
    _, elsewhere = signed_in(timeline)
    browser, cookie = signed_in(timeline)
    secret = cookie.partition("=")[2]
    assert TOKEN not in cookie
    assert browser.post("/sign-in", data={"entry": secret}).status_code == 401
    assert browser.post("/sign-out").url.path == "/sign-in"
    assert (is_admitted(timeline, cookie), is_admitted(timeline, elsewhere)) == (False, True)
    assert not is_admitted(timeline, f"groundwatch_token={TOKEN}; groundwatch_session={TOKEN}")


def test_a_session_ends_with_its_token_or_after_30_days(timeline):
    _, cookie = signed_in(timeline)
    assert not is_admitted(timeline, cookie, token="a-token-that-replaces-it")
    timeline.clock.advance(days=29)
    assert is_admitted(timeline, cookie)
    timeline.clock.advance(days=2)
    assert not is_admitted(timeline, cookie)
    signed_in(timeline)
    assert len(list((timeline.parts.project.settings.data_dir / "sessions").iterdir())) == 1


@pytest.mark.parametrize(("peer", "status"), [("127.0.0.2", 200), ("127.0.0.3", 401)])
def test_a_user_header_counts_only_from_the_proxy(timeline, peer, status):
    browser = client(timeline, peer, web={"user_header": "X-User", "trusted_proxies": ["127.0.0.2"]})
    assert browser.get("/queue", headers={"x-user": "first"}).status_code == status


def test_operations_that_write_are_only_for_commands(timeline):
    browser, body = client(timeline), {"only_failed": True, "since": None}
    assert browser.post("/api/requeue_turns", json=body).status_code == 403
    assert (
        browser.post(
            "/api/requeue_turns", json=body, headers={"authorization": "Bearer command-token"}
        ).json()
        == 0
    )
