import re
from pathlib import Path

import pytest

from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.load import load_settings, setting_keys

ROOT = Path(__file__).parents[3]


def load(tmp_path, text="", **environment):
    file = tmp_path / "settings.toml"
    file.write_text(text, encoding="utf-8")
    return load_settings(file, environment=environment)


def test_defaults_keep_everything_on_the_machine(tmp_path):
    settings = load(tmp_path, ANTHROPIC_API_KEY="key")
    assert (settings.sample_rate, settings.threshold, settings.timezone.key) == (0.01, 0.7, "UTC")
    assert (settings.judge.kind, settings.web.host, settings.alerts.include_text) == (
        "local",
        "127.0.0.1",
        False,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample_rat = 0.1", "sample_rat is not a setting. Did you mean sample_rate?"),
        ("[kafka]\ntopik = 'a'", "kafka.topik is not a setting. Did you mean kafka.topic?"),
        ("[kafka]\nsample_rate = 0.1", "Did you mean sample_rate?"),
        ("[kafak]\ntopic = 'a'", "Did you mean kafka?"),
        ("sample_rate = 5", "sample_rate: Input should be less than or equal to 1"),
        ("judge = 'claude'", "judge must be a section"),
        ("timezone = 'Mars/Olympus'", "timezone"),
        ("[mapping]\nanswer = 'a..b'", "mapping.answer"),
        ("[kafka]\nsasl_username = 'a'\nsasl_password = 'b'", "security_protocol"),
        ("topic = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(tmp_path, text)


def test_the_environment_wins_over_the_file(tmp_path):
    settings = load(
        tmp_path,
        "\ufeff[kafka]\r\ntopic = 'a'\r\ngroup_id = 'g'",
        GROUNDWATCH_KAFKA__TOPIC="b",
        GROUNDWATCH_KAFKA_BOOTSTRAP_SERVERS="x:1, y:2",
        GROUNDWATCH_SERVICE_HOST="set by Kubernetes",
    )
    assert (settings.kafka.topic, settings.kafka.group_id) == ("b", "g")
    assert settings.kafka.bootstrap_servers == ["x:1", "y:2"]


@pytest.mark.parametrize("service", ["", "_WEB", "_WORKER", "_KAFKA", "_EU_2"])
def test_the_variables_of_a_kubernetes_service_are_no_settings(tmp_path, service):
    links = {
        "SERVICE_HOST": "10.0.0.11",
        "SERVICE_PORT": "80",
        "SERVICE_PORT_HTTP_METRICS": "80",
        "PORT": "tcp://10.0.0.11:80",
        "PORT_80_TCP": "tcp://10.0.0.11:80",
        "PORT_80_TCP_PROTO": "tcp",
        "PORT_80_TCP_PORT": "80",
        "PORT_53_UDP_ADDR": "10.0.0.11",
    }
    environment = {f"GROUNDWATCH{service}_{name}": value for name, value in links.items()}
    assert load(tmp_path, "web.port = 9000", **environment) == load(tmp_path, "web.port = 9000")


def test_a_port_that_a_person_set_is_not_taken_for_a_service(tmp_path):
    assert load(tmp_path, GROUNDWATCH_WEB_PORT="9000").web.port == 9000
    with pytest.raises(UsageError, match="Did you mean GROUNDWATCH_WEB_PORT"):
        load(tmp_path, GROUNDWATCH_PORT="9000")


def test_a_misspelt_variable_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"GROUNDWATCH_DATADIR.*GROUNDWATCH_DATA_DIR"):
        load(tmp_path, GROUNDWATCH_DATADIR="x")


def test_secrets_never_print(tmp_path):
    assert "hush" not in repr(load(tmp_path, SLACK_WEBHOOK_URL="https://example.test/hush"))
    with pytest.raises(UsageError) as error:
        load(tmp_path, "[web.tokens]\nlabeler = 'hush'")
    assert "hush" not in str(error.value)


@pytest.mark.parametrize("file", sorted(ROOT.glob("configs/*.toml")), ids=lambda file: file.name)
def test_each_example_loads(file):
    secrets = {"GROUNDWATCH_KAFKA_SASL_USERNAME": "a", "GROUNDWATCH_KAFKA_SASL_PASSWORD": "b"}
    assert load_settings(file, environment=secrets if "SASL" in file.read_text() else {}).kafka.topic


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/settings.md").read_text()
    assert [key for key in setting_keys() if f"{key.rpartition('.')[2]}`" not in manual] == []
