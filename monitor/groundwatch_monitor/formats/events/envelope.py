"""Opens a message just far enough to sample it: most are dropped, so their text is never decoded."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError
from pydantic_core import to_jsonable_python

from groundwatch_monitor.model.turn import Unreadable
from groundwatch_monitor.settings.schema import MappingSettings

MAX_MESSAGE_BYTES = 16 * 2**20
_REGISTRY_PREFIX_BYTES = 5  # Confluent's Schema Registry: a zero, then the schema's id
T = TypeVar("T")


class Envelope(msgspec.Struct, gc=False):
    id: Any = None
    conversation_id: Any = None
    timestamp: Any = None
    turn_id: Any = None
    rating: Any = msgspec.UNSET
    # Raw fields stay undecoded. They are empty when absent.
    answer: msgspec.Raw = msgspec.Raw()
    response: msgspec.Raw = msgspec.Raw()
    actual_output: msgspec.Raw = msgspec.Raw()


_decode_envelope = msgspec.json.Decoder(Envelope).decode
_decode_fields = msgspec.json.Decoder(dict[str, Any]).decode


class MessageOpener:
    def __init__(self, mapping: MappingSettings) -> None:
        self._expressions = {name: jmespath.compile(text) for name, text in mapping if text}

    def envelope(self, payload: bytes) -> Envelope:
        if self._expressions:
            payload = msgspec.json.encode(self.fields(payload))
        return _decode(_decode_envelope, payload)

    def fields(self, payload: bytes) -> dict[str, Any]:
        """The whole message. An expression that finds nothing leaves the standard name in force."""
        fields = _decode(_decode_fields, payload)
        try:
            found = {name: expression.search(fields) for name, expression in self._expressions.items()}
        except (JMESPathError, TypeError) as error:
            raise Unreadable("mapping_failed", f"a mapping expression failed: {str(error)[:200]}") from None
        except Exception as error:
            raise as_unreadable(error) from None
        return fields | {name: value for name, value in found.items() if value is not None}


def as_unreadable(error: Exception) -> Unreadable:
    """Whatever a message causes is blamed on it: were it raised, every restart would meet it again."""
    if isinstance(error, Unreadable):
        return error
    if isinstance(error, RecursionError):
        return Unreadable("too_large", "the message is nested hundreds of levels deep")
    # Only the kind of error, whose text may quote the message.
    return Unreadable("unexpected", f"the message caused an unexpected {type(error).__name__}")


def _decode(decode: Callable[[bytes], T], payload: bytes) -> T:
    if len(payload) > MAX_MESSAGE_BYTES:
        raise Unreadable("too_large", f"the message is over the limit of {MAX_MESSAGE_BYTES >> 20} MiB")
    try:
        return decode(payload)
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    try:
        return decode(_as_strict_json(payload))
    except RecursionError as error:
        raise as_unreadable(error) from None
    except msgspec.DecodeError as error:
        raise Unreadable("not_an_object", f"the message must be a JSON object ({error})") from None


def _as_strict_json(payload: bytes) -> bytes:
    """Mends what Python and JavaScript producers emit but JSON forbids: NaN, and half an emoji."""
    registered = payload.startswith(b"\0")
    try:
        value = json.loads(payload[_REGISTRY_PREFIX_BYTES:] if registered else payload, strict=False)
    except ValueError as error:
        if registered or payload.startswith(b"Obj\x01"):
            raise Unreadable("unsupported_format", "Avro and Protobuf are not supported; send JSON") from None
        if isinstance(error, UnicodeDecodeError):
            raise Unreadable("not_utf8", "the message is not UTF-8 text; send or save it as UTF-8") from None
        raise Unreadable("not_json", f"not valid JSON: {str(error).replace('line 1 ', '')}") from None
    whole = (
        json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
    return msgspec.json.encode(json.loads(whole))


def encode_objects(value: object) -> bytes:
    """JSON of what Python programs hand over: NumPy arrays, pydantic models, dataclasses, dates, plain objects."""

    def plain(inner: object) -> object:
        return inner.tolist() if hasattr(inner, "tolist") else to_jsonable_python(inner, fallback=vars)

    return json.dumps(value, default=plain).encode()
