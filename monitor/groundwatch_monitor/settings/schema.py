"""Every setting and its default. docs/settings.md describes them."""

from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

import jmespath
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    JsonValue,
    SecretStr,
    model_validator,
)

from groundwatch_monitor.model.clock import Calendar
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schedule import checked_schedule

JudgeKind = Literal["local", "claude", "openai", "cascade"]


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _split_lines(value: object) -> object:
    return [line for line in value.splitlines() if line.strip()] if isinstance(value, str) else value


def _split_pairs(value: object) -> object:
    """For the environment, where a table is written "a=1,b=2"."""
    if not isinstance(value, str):
        return value
    if not all("=" in pair for pair in value.split(",")):
        raise ValueError('write it as "name=value,name=value"')
    return dict(pair.strip().split("=", 1) for pair in value.split(","))


def _compiles(expression: str) -> str:
    jmespath.compile(expression)
    return expression


Schedule = Annotated[str, AfterValidator(checked_schedule)]
Names = Annotated[list[str], BeforeValidator(_split_commas)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_split_lines)]
Expression = Annotated[str, AfterValidator(_compiles)]
Location = Annotated[Path, AfterValidator(Path.expanduser)]
Url = Annotated[str, Field(pattern=r"^https?://[^\s<>|]+$"), AfterValidator(lambda url: url.rstrip("/"))]
Share = Annotated[float, Field(gt=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class KafkaSettings(Section):
    bootstrap_servers: Names = ["localhost:9092"]
    topic: str | None = None
    feedback_topic: str | None = None
    results_topic: str | None = None
    group_id: str = "groundwatch"
    client: Literal["kafka-python", "confluent-kafka"] = "kafka-python"
    start: Literal["latest", "earliest"] = "latest"
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    ssl_cafile: Location | None = None
    ssl_certfile: Location | None = None
    ssl_keyfile: Location | None = None
    ssl_password: SecretStr | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None

    @model_validator(mode="after")
    def _security_is_whole(self) -> Self:
        if self.security_protocol.startswith("SASL") != bool(self.sasl_username and self.sasl_password):
            raise ValueError("sasl_username, sasl_password and a SASL_* security_protocol go together")
        if (self.ssl_cafile or self.ssl_certfile) and not self.security_protocol.endswith("SSL"):
            raise ValueError('certificates are set, so set security_protocol to "SSL" or "SASL_SSL"')
        if self.results_topic and self.results_topic in self.topics:
            raise ValueError("results_topic must be a topic of its own")
        return self

    def require_topic(self) -> None:
        if not self.topic:
            raise UsageError("Set kafka.topic to the topic of conversations, and kafka.bootstrap_servers.")

    @property
    def topics(self) -> list[str]:
        return sorted({topic for topic in (self.topic, self.feedback_topic) if topic})


class MappingSettings(Section):
    """A JMESPath expression for each field that producers name or nest in their own way."""

    id: Expression | None = None
    conversation_id: Expression | None = None
    timestamp: Expression | None = None
    question: Expression | None = None
    answer: Expression | None = None
    contexts: Expression | None = None
    history: Expression | None = None
    tags: Expression | None = None
    turn_id: Expression | None = None
    rating: Expression | None = None
    category: Expression | None = None
    comment: Expression | None = None


class LocalJudgeSettings(Section):
    model: Location | None = None
    parameters: Location | None = None
    threshold: Annotated[float, Field(gt=0, le=1)] | None = None
    threshold_for: str | None = None
    threads: Annotated[int, Field(ge=1)] | None = None


class LlmSettings(Section):
    model: str
    max_context_chars: int = Field(150_000, ge=1_000)
    timeout_seconds: float = Field(120, gt=0)
    input_usd_per_million: Annotated[float, Field(ge=0)] | None = None
    output_usd_per_million: Annotated[float, Field(ge=0)] | None = None


class ClaudeSettings(LlmSettings):
    model: str = "claude-sonnet-5"
    effort: Literal["low", "medium", "high", "default"] = "low"


class OpenAiSettings(LlmSettings):
    model: str = "gpt-6-luna"
    base_url: Url | None = None


class JudgeSettings(Section):
    kind: JudgeKind = "local"
    llm: Literal["claude", "openai"] = "claude"
    concurrency: int = Field(8, ge=1, le=256)
    daily_cap_usd: float = Field(10, ge=0)
    audit_share: float = Field(0.05, ge=0, le=1)
    facts: Texts = ()
    ignore: Texts = ()
    local: LocalJudgeSettings = LocalJudgeSettings()
    claude: ClaudeSettings = ClaudeSettings()
    openai: OpenAiSettings = OpenAiSettings()


class AlertSettings(Section):
    grace_minutes: float = Field(15, ge=0)
    wait_hours: float = Field(3, ge=0)
    min_conversations: int = Field(20, ge=1)
    include_text: bool = False
    early_warning: bool = True
    quiet_minutes: float = Field(60, gt=0)
    lag_minutes: float = Field(15, gt=0)
    backlog_minutes: float = Field(30, gt=0)
    heartbeat_url: SecretStr | None = None


class SlackSettings(Section):
    webhook_url: SecretStr | None = None
    bot_token: SecretStr | None = None
    channel: str | None = None
    mention: str = Field("@channel", pattern=r"^(@channel|@here|[UWS][A-Z0-9]+|)$")
    api_url: Url = "https://slack.com/api"


class FeedbackSettings(Section):
    index_days: float = Field(14, gt=0)
    down_at_or_below: float | None = None


class PrivacySettings(Section):
    mask: bool = True
    phone_regions: Annotated[
        tuple[Annotated[str, Field(pattern="^[A-Z]{2}$")], ...], BeforeValidator(_split_commas)
    ] = ("US", "GB", "DE", "FR", "NL", "AU", "IN", "JP", "CN")
    retention_days: Annotated[float, Field(ge=1)] | None = None


class QueueSettings(Section):
    low_scores_per_day: int = Field(20, ge=0)
    random_per_week: int = Field(50, ge=0)
    lease_minutes: float = Field(15, gt=0)


class AssistantSettings(Section):
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    callable: Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")] | None = None
    answers: Location | None = None
    method: Literal["POST", "GET"] = "POST"
    headers: Annotated[dict[str, SecretStr], BeforeValidator(_split_pairs)] = {}
    body: dict[str, JsonValue] = {"question": "{question}"}
    answer: Expression | None = None
    contexts: Expression | None = None
    versions: Expression | None = None
    labels: Annotated[dict[str, str], BeforeValidator(_split_pairs)] = {}
    timeout_seconds: float = Field(60, gt=0)
    concurrency: int = Field(4, ge=1, le=256)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(map(bool, (self.url, self.callable, self.answers))) > 1:
            raise ValueError("set only one of url, callable and answers")
        return self

    @property
    def is_set(self) -> bool:
        return bool(self.url or self.callable or self.answers)


class BenchmarkSettings(Section):
    schedule: Schedule = "0 6 * * mon"
    report_schedule: Schedule = "0 8 * * mon"
    golden: str = "latest"
    metric_drop: Share = 0.05
    slice_drop: Share = 0.05
    min_recall: float = Field(0.8, ge=0, le=1)
    min_faithfulness: float = Field(0.9, ge=0, le=1)


class WebSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(8787, ge=0, le=65535)
    tokens: Annotated[
        dict[str, Annotated[SecretStr, Field(min_length=16)]], BeforeValidator(_split_pairs)
    ] = {}
    user_header: str | None = None
    trusted_proxies: Annotated[list[IPvAnyNetwork], BeforeValidator(_split_commas)] = []
    allowed_hosts: Names = []


class Settings(Section):
    data_dir: Location = Field(default_factory=lambda: user_data_path("groundwatch"))
    sample_rate: Share = 0.01
    threshold: Share = 0.7
    timezone: ZoneInfo = ZoneInfo("UTC")
    public_url: Url | None = None
    release_tags: Names = ["prompt_version", "model", "version", "release", "commit", "index"]
    log_format: Literal["text", "json"] = "text"
    kafka: KafkaSettings = KafkaSettings()
    mapping: MappingSettings = MappingSettings()
    judge: JudgeSettings = JudgeSettings()
    alerts: AlertSettings = AlertSettings()
    slack: SlackSettings = SlackSettings()
    feedback: FeedbackSettings = FeedbackSettings()
    privacy: PrivacySettings = PrivacySettings()
    queue: QueueSettings = QueueSettings()
    assistant: AssistantSettings = AssistantSettings()
    benchmark: BenchmarkSettings = BenchmarkSettings()
    web: WebSettings = WebSettings()

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.timezone)
