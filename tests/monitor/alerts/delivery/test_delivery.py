import json
from unittest.mock import Mock

import pytest

from groundwatch_monitor.alerts.delivery.outbox import NotConfirmed, NotDelivered, raise_alert
from groundwatch_monitor.alerts.delivery.slack import slack_notifier
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.errors import GroundwatchError, UsageError
from groundwatch_monitor.settings.schema import Settings
from tests.support.broker import free_port
from tests.support.loopback import Reply
from tests.support.timeline import moment


def alert(**fields):
    usual = {
        "key": "k",
        "kind": "daily_p10",
        "at": moment("2026-03-02T12:00"),
        "level": "confirmed",
        "title": "T",
    }
    return Alert(**usual | fields)


@pytest.fixture(params=["webhook", "bot"])
def notifier(request, slack, monkeypatch):
    monkeypatch.setattr("groundwatch_monitor.alerts.delivery.slack.time", Mock(monotonic=lambda: 0))
    bot = {"bot_token": "xoxb-secret", "channel": "#alerts", "api_url": f"{slack.url}/api"}
    chosen = bot if request.param == "bot" else {"webhook_url": slack.webhook_url}
    return slack_notifier(Settings(slack=chosen, public_url="https://watch.example/"))


@pytest.mark.parametrize(("level", "mentioned"), [("confirmed", True), ("possible", False)])
def test_only_a_confirmed_alert_mentions_anyone(slack, notifier, level, mentioned):
    notifier.send(alert(level=level, path="/days/2026-03-02"))
    [message] = slack.messages
    assert ("<!channel>" in json.dumps(message)) == mentioned
    assert "<https://watch.example/days/2026-03-02|" in slack.texts()[0]
    assert message["unfurl_links"] is False


def test_users_text_stays_text_and_fits(slack, notifier):
    hostile = "<!everyone> & <https://x.example|click> " * 200
    notifier.send(alert(level="possible", title=hostile, lines=[hostile] * 80))
    [message] = slack.messages
    assert "<" not in message["text"]
    assert {block["text"]["type"] for block in message["blocks"]} == {"plain_text"}


def test_a_failed_alert_is_retried_when_slack_says_and_survives_a_restart(timeline, slack, notifier):
    slack.script.append(Reply(429, {"ok": False, "error": "ratelimited"}, (("Retry-After", "30"),)))
    for _ in range(2):
        raise_alert(timeline.store, timeline.clock, alert(), notify=True)
    assert len(timeline.deliver(notifier)) == 1
    timeline.restart()
    timeline.clock.advance(seconds=29)
    timeline.deliver(notifier)
    assert len(slack.requests) == 1
    timeline.clock.advance(seconds=1)
    assert timeline.deliver(notifier) == []
    assert [(each.delivery, each.attempts) for each in timeline.store.alerts.all()] == [("sent", 2)]


@pytest.mark.parametrize(("fills", "sent_while_full"), [("before sending", 0), ("while sending", 1)])
def test_a_full_disk_does_not_repeat_an_alert(timeline, monkeypatch, fills, sent_while_full):
    def fill_disk():
        failure = Mock(side_effect=GroundwatchError("The store failed"))
        monkeypatch.setattr(timeline.store.database, "write", failure)

    raise_alert(timeline.store, timeline.clock, alert(), notify=True)
    notifier = Mock(send=Mock(side_effect=lambda *_: fill_disk()))
    if fills == "before sending":
        fill_disk()
    for _ in range(9):
        with pytest.raises(GroundwatchError, match="store failed"):
            timeline.deliver(notifier)
        timeline.clock.advance(seconds=1)
    assert notifier.send.call_count == sent_while_full
    timeline.restart()
    assert len(timeline.at(timeline.clock.now())) == 1


def test_a_gateways_error_page_is_a_failure(slack, notifier):
    slack.script.append(Reply(502, "<html>secret-path</html>"))
    with pytest.raises(NotDelivered) as error:
        notifier.send(alert())
    assert "secret" not in str(error.value)


def test_an_unreachable_webhook_is_never_named():
    notifier = slack_notifier(Settings(slack={"webhook_url": f"http://127.0.0.1:{free_port()}/secret-path"}))
    with pytest.raises(NotDelivered, match=r"^Slack cannot be reached \(ConnectionRefusedError\)$"):
        notifier.send(alert())


def test_without_slack_alerts_are_logged_and_stored(timeline, caplog):
    raise_alert(timeline.store, timeline.clock, alert(title="Something fell"), notify=True)
    timeline.deliver(slack_notifier(Settings()))
    assert "Something fell" in caplog.text
    assert [each.delivery for each in timeline.store.alerts.all()] == ["logged"]


def test_a_bot_token_needs_a_channel():
    with pytest.raises(UsageError, match=r"slack\.channel"):
        slack_notifier(Settings(slack={"bot_token": "xoxb-secret"}))


@pytest.mark.parametrize("notifier", ["bot"], indirect=True)
def test_a_page_is_never_a_reply_and_later_news_follows_it(timeline, slack, notifier):
    for key, level in enumerate(["possible", "possible", "confirmed", "info"]):
        raise_alert(timeline.store, timeline.clock, alert(key=str(key), level=level, incident=1), notify=True)
    timeline.deliver(notifier)
    threads = [each.get("thread_ts") for each in slack.messages]
    assert threads == [None, "1700000000.000001", None, "1700000000.000003"]
    assert slack.pages() == [slack.messages[2]]


@pytest.mark.slow
@pytest.mark.parametrize("notifier", ["webhook"], indirect=True)
def test_an_answer_after_eleven_seconds_is_waited_for(timeline, slack, notifier):
    slack.latency = 11
    raise_alert(timeline.store, timeline.clock, alert(), notify=True)
    assert timeline.deliver(notifier) == []
    assert len(slack.messages) == 1


@pytest.mark.parametrize("was_posted", [True, False])
def test_an_unconfirmed_page_is_repeated_once_when_slack_answers_again(timeline, slack, notifier, was_posted):
    def unconfirmed(request):
        if was_posted:
            slack.respond(request)
        return Reply(504, "<html>Gateway timeout</html>")

    slack.script.extend([unconfirmed, unconfirmed, Reply(503, "down")])
    raise_alert(timeline.store, timeline.clock, alert(), notify=True)
    for seconds, requests in [(0, 1), (59, 1), (1, 2), (119, 2), (1, 3)]:
        timeline.clock.advance(seconds=seconds)
        timeline.deliver(notifier)
        assert (len(slack.requests), len(slack.pages())) == (requests, was_posted)
    timeline.restart()
    timeline.clock.advance(seconds=240)
    assert timeline.deliver(notifier) == []
    assert len(slack.pages()) == was_posted + 1
    assert "may be a repeat" in slack.texts()[-1]


def test_an_unconfirmed_alert_holds_up_the_next_for_a_minute_at_most(timeline, slack, notifier):
    slack.script.extend([Reply(504, "")] * 2)
    for title in ("First", "Second"):
        raise_alert(timeline.store, timeline.clock, alert(key=title, title=title), notify=True)
    for seconds in (0, 60, 1):
        timeline.clock.advance(seconds=seconds)
        timeline.deliver(notifier)
    assert [each["text"] for each in slack.pages()] == ["<!channel> Second"]


def test_no_answer_in_time_is_not_taken_for_a_refusal(slack, notifier, monkeypatch):
    monkeypatch.setattr("groundwatch_monitor.alerts.delivery.slack.TIMEOUT_SECONDS", 0.5)
    slack.latency = 5
    with pytest.raises(NotConfirmed, match="TimeoutError"):
        notifier.send(alert())


def test_a_dropped_connection_is_not_taken_for_a_refusal(slack, notifier):
    slack.script.append(Mock(side_effect=ConnectionError))
    with pytest.raises(NotConfirmed):
        notifier.send(alert())


def test_a_refusal_may_have_any_body(slack, notifier):
    for body in ['"Service Unavailable"', "[1]", "7", "", "{", {}, {"error": {"secret-path": 1}}]:
        slack.script.append(Reply(503, body))
        with pytest.raises(NotDelivered, match=r"^Slack answered: HTTP 503$") as error:
            notifier.send(alert())
        assert not isinstance(error.value, NotConfirmed)


@pytest.mark.parametrize("notifier", ["bot"], indirect=True)
def test_a_reply_that_says_nothing_clear_confirms_nothing(slack, notifier):
    for body in ['"ok"', "[1]", "null", "<html>", {"ok": False, "error": "internal_error"}]:
        slack.script.append(Reply(200, body))
        with pytest.raises(NotConfirmed):
            notifier.send(alert())
