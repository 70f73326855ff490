"""Erases the tags that only erased turns had, such as a user's name, from the places that copied them."""

import re
from collections.abc import Set

from groundwatch_monitor.alerts.detect.watch import Watch
from groundwatch_monitor.alerts.incidents.recorder import IncidentRecorder
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.days import Tag
from groundwatch_monitor.store.store import Store

ERASED = "(erased)"
#: The lengths to which alerts cut a tag's name and value: in a title, and in a line.
CUTS = ((40, 60), (60, 80))


def erase_tags(project: Project, tags: Set[Tag]) -> None:
    """Call it once the turns that had these tags are deleted."""
    _erase_from_watch(project)
    if theirs := tags - project.store.erasure.tags_in_use(tags):
        _erase_from_alerts(project.store, theirs)


def _erase_from_watch(project: Project) -> None:
    """An alarm that goes with its slice is no recovery, so its incident stays open until a healthy day."""
    watch = Watch(project.store, project.settings, IncidentRecorder(project.store, project.clock))
    state, erasure = watch.state, project.store.erasure
    in_use = erasure.tags_in_use({(tag, value) for tag, values in state.slices.items() for value in values})
    state.slices = {
        tag: kept
        for tag, values in state.slices.items()
        if (kept := {value: each for value, each in values.items() if (tag, value) in in_use})
    }
    state.unsliceable = erasure.tag_names_in_use(state.unsliceable)
    watch.save()


def _erase_from_alerts(store: Store, tags: Set[Tag]) -> None:
    spellings = {
        f"{tag[:name_cut]}={value[:value_cut]}" for tag, value in tags for name_cut, value_cut in CUTS
    }
    named = re.compile(rf"(?:^|(?<= on ))(?:{'|'.join(map(re.escape, sorted(spellings)))})(?=: |\Z)")

    def without_tags(text: str) -> str:
        return named.sub(ERASED, text)

    for alert in store.alerts.all():
        reworded = alert.model_copy(
            update={
                # Keys must stay unique.
                "key": named.sub(f"{ERASED} {alert.id}", alert.key),
                "digest": alert.digest and without_tags(alert.digest),
                "title": without_tags(alert.title),
                "lines": [without_tags(line) for line in alert.lines],
            }
        )
        if reworded != alert:
            store.erasure.reword_alert(reworded)
    for incident in store.incidents.recent(store.incidents.next_id()):
        suspect = None if incident.suspect in tags else incident.suspect
        changed = incident.model_copy(update={"title": without_tags(incident.title), "suspect": suspect})
        if changed != incident:
            store.incidents.put(changed)
