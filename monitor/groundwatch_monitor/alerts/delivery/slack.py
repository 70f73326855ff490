"""Sends an alert to Slack, by incoming webhook or bot token."""

import html
import time
from http import HTTPStatus
from http.client import InvalidURL
from typing import Any
from urllib.error import URLError

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError

from groundwatch_monitor.alerts.delivery.outbox import NotConfirmed, NotDelivered
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import Settings

TIMEOUT_SECONDS = 30
#: Answers that do not rule out that the message was posted. "HTTP 200" is a reply that cannot be read.
INCONCLUSIVE = {"internal_error", "fatal_error", "HTTP 200"}
HEADER_CHARS, SECTION_CHARS, MOST_SECTIONS = 150, 3000, 45


def slack_notifier(settings: Settings) -> "SlackNotifier | None":
    slack = settings.slack
    if slack.bot_token and not slack.channel and not slack.webhook_url:
        raise UsageError("SLACK_BOT_TOKEN is set, so set slack.channel to the channel that gets alerts.")
    if slack.webhook_url and not slack.webhook_url.get_secret_value().startswith(("https://", "http://")):
        raise UsageError("SLACK_WEBHOOK_URL must be a whole URL, starting with https://.")
    return SlackNotifier(settings) if slack.webhook_url or slack.bot_token else None


class SlackNotifier:
    def __init__(self, settings: Settings) -> None:
        self._slack = settings.slack
        self._public_url = settings.public_url
        self._next_send = 0.0

    def send(self, alert: Alert, thread: str | None = None) -> str | None:
        time.sleep(max(0, self._next_send - time.monotonic()))  # Slack takes one message a second
        self._next_send = time.monotonic() + 1
        message: dict[str, Any] = self._render(alert) | {"unfurl_links": False, "unfurl_media": False}
        try:
            # In a thread, @channel and @here notify nobody, so a page is always a message of its own.
            return self._post(message, None if alert.mentions else thread)
        except NotDelivered:
            raise
        except SlackApiError as error:
            answer = error.response
            code = answer.data.get("error") if isinstance(answer.data, dict) else None
            raise _refusal(answer.status_code, str(code or ""), answer.headers) from None
        # Only the kind of error is given below: its text may hold the secret URL.
        except (URLError, InvalidURL) as error:  # urllib raises these before the request is out
            cause = getattr(error, "reason", error)
            raise NotDelivered(f"Slack cannot be reached ({type(cause).__name__})") from None
        except Exception as error:  # no answer, or one that the SDK trips over
            raise NotConfirmed(f"Slack gave no usable answer ({type(error).__name__})") from None

    def _post(self, message: dict[str, Any], thread: str | None) -> str | None:
        if self._slack.bot_token and self._slack.channel:
            token = self._slack.bot_token.get_secret_value().strip()
            client = WebClient(token, self._slack.api_url + "/", timeout=TIMEOUT_SECONDS, retry_handlers=[])
            answer = client.chat_postMessage(channel=self._slack.channel, thread_ts=thread, **message)
            return str(answer["ts"]) if answer["ts"] else None
        assert self._slack.webhook_url
        url = self._slack.webhook_url.get_secret_value().strip()
        response = WebhookClient(url, timeout=TIMEOUT_SECONDS, retry_handlers=[]).send(**message)
        if response.status_code != 200:
            raise _refusal(response.status_code, response.body, response.headers)
        return None

    def _render(self, alert: Alert) -> dict[str, Any]:
        mention = self._mention() if alert.mentions else ""
        link = (
            f"<{_escape(self._public_url + alert.path)}|See the evidence>"
            if self._public_url and alert.path
            else ""
        )
        blocks = [{"type": "header", "text": _plain(alert.title, HEADER_CHARS)}]
        blocks += [
            {"type": "section", "text": _plain(line, SECTION_CHARS)} for line in alert.lines[:MOST_SECTIONS]
        ]
        if markup := f"{mention} {link}".strip():
            blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": markup, "verbatim": True}})
        return {"text": f"{mention} {_escape(alert.title)}".strip(), "blocks": blocks}

    def _mention(self) -> str:
        who = self._slack.mention
        if who.startswith("@"):
            return f"<!{who[1:]}>"
        return who and (f"<!subteam^{who}>" if who.startswith("S") else f"<@{who}>")


def _plain(text: str, most: int) -> dict[str, object]:
    return {
        "type": "plain_text",
        "text": text if len(text) <= most else text[: most - 1] + "…",
        "emoji": False,
    }


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def _refusal(status: int, code: str, headers: dict[str, Any]) -> NotDelivered:
    # Only Slack's own one-word codes: a proxy's error page may repeat the secret URL.
    what = code if code.isidentifier() else f"HTTP {status}"
    wait = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "")
    failure = NotConfirmed if what in INCONCLUSIVE or status == HTTPStatus.GATEWAY_TIMEOUT else NotDelivered
    return failure(f"Slack answered: {what}", int(wait) if wait.isdigit() else 0)
