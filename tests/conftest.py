import os
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from groundwatch_dashboards.server import serving
from tests.support import broker as kafka
from tests.support import loopback
from tests.support.browser import chromium, chromium_path
from tests.support.program import SETTINGS_AND_SECRETS, InProcessProgram
from tests.support.timeline import Timeline

SLOW_FIXTURES = {"broker", "own_broker", "browser"}
# They run the real model on many answers. The judges' contract tries it in the quick suite.
LOCAL_JUDGE_TESTS = Path(__file__).parent / "monitor/judges/local"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--live", action="store_true", help="Also call the real Anthropic API, which costs money."
    )


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or item.path.is_relative_to(LOCAL_JUDGE_TESTS):
            item.add_marker(pytest.mark.slow)
    if not config.getoption("--live"):
        live = [item for item in items if item.get_closest_marker("live")]
        config.hook.pytest_deselected(items=live)
        items[:] = [item for item in items if item not in live]


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _no_real_settings(request, monkeypatch):
    if not request.node.get_closest_marker("live"):
        for name in [name for name in os.environ if name.startswith(SETTINGS_AND_SECRETS)]:
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def own_broker(tmp_path_factory):
    if missing := kafka.missing_tools():
        unavailable(
            f"Kafka needs {' and '.join(missing)}: install Java 17 and Maven, or set KAFKA_TEST_BROKER"
        )
    with kafka.Broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture(scope="session")
def broker(request):
    address = os.environ.get("KAFKA_TEST_BROKER")
    return kafka.Cluster(address) if address else request.getfixturevalue("own_broker")


@pytest.fixture(scope="session")
def browser():
    if not (path := chromium_path()):
        unavailable("The pages are tested in Chromium: install it, or name it in CHROMIUM")
    with chromium(path) as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """Fails the test on a script error, or on a request to another host."""
    problems = []
    with closing(browser.new_context()) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda message: "Content Security" in message.text and problems.append(message.text)
        )
        page.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
        yield page
    assert problems == []


@pytest.fixture
def site(timeline):
    """The address of the timeline's pages."""
    timeline.restart(web={"port": 0})
    with serving(timeline.parts, "command-token", pages=True) as addresses:
        yield addresses.pages


@pytest.fixture
def topic(program, broker):
    name = broker.new_topic(3)
    program.set(
        kafka_bootstrap_servers=broker.address, kafka_topic=name, kafka_group_id=name, kafka_start="earliest"
    )
    return name


@pytest.fixture
def slack():
    with loopback.Slack() as server:
        yield server


@pytest.fixture
def llm(monkeypatch):
    with loopback.Llm() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def program(tmp_path):
    with InProcessProgram(tmp_path) as program:
        yield program


@pytest.fixture
def llm_program(program, llm):
    """The command with the loopback LLM as its judge."""
    program.environment |= llm.environment()
    program.set(judge_kind="claude")
    return program


@pytest.fixture
def timeline(tmp_path):
    timeline = Timeline(tmp_path)
    yield timeline
    timeline.store.close()
