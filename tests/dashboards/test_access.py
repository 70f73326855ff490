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
