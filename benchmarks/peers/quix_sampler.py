"""A Quix Streams application that parses and samples a topic. Prints its messages a second."""

import sys
import time
import uuid

from quixstreams import Application
from xxhash import xxh3_64_intdigest

address, topic, total = sys.argv[1], sys.argv[2], int(sys.argv[3])
app = Application(
    broker_address=address, consumer_group=uuid.uuid4().hex, auto_offset_reset="earliest", loglevel="ERROR"
)
seen, started, sample = 0, 0.0, []


def is_sampled(turn):
    global seen, started
    seen, started = seen + 1, started or time.monotonic()
    if seen == total:
        print(total / (time.monotonic() - started))
        app.stop()
    return xxh3_64_intdigest(turn["conversation_id"].encode()) < 0.01 * 2**64


app.dataframe(app.topic(topic, value_deserializer="json")).filter(is_sampled).update(sample.append)
app.run()
