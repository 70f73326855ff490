"""Reads a turn from its source again when its thumbs-down arrives."""

import logging
from collections import defaultdict
from contextlib import suppress

from groundwatch_consumers.source import Source
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.labeling.feedback import attach_turns, wanted_turns
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.model.turn import Turn, Unreadable
from groundwatch_monitor.project.operations import Caller

log = logging.getLogger(__name__)


def fetch_rated_turns(call: Caller, source: Source, parser: EventParser) -> None:
    streams: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for turn_id, stream, position in call(wanted_turns):
        streams[stream][position] = turn_id
    for stream, ids in streams.items():
        if not source.holds(stream):
            call(attach_turns, [], [], list(ids.values()))
            continue
        try:
            records = source.fetch(stream, ids)
        except GroundwatchError as error:
            log.warning("Fetching thumbs-down turns failed, and is tried again: %s", error)
            return
        found: dict[str, Turn] = {}
        for record in records:
            with suppress(Unreadable):
                # The id is compared in case the topic was created anew, or two ids share a hash.
                if (turn := parser.turn_to_store(stream, record)) and turn.id == ids[record[0]]:
                    found[turn.id] = turn
        call(attach_turns, list(found.values()), [each for each in ids.values() if each not in found], [])
