"""Words for a marker: who wrote it, and what to change."""

from unsilent.ledger.markers import Marker
from unsilent.text.phrasing import head


def who_marked(marker: Marker) -> str:
    quoted = f'"{head(marker.text, 100)}"'
    return f"{marker.spec.source} left the marker {quoted}" if marker.spec.source else f"it is marked {quoted}"


def marker_help(marker: Marker) -> str:
    if marker.spec.help:
        return marker.spec.help
    if marker.spec.setting:
        now = f", now {marker.limit:,}," if marker.limit and " " not in marker.spec.setting else ""
        return f"raise {marker.spec.setting}{now} in {marker.spec.source}"
    if marker.spec.source:
        return f"have the tool return less at a time, so that {marker.spec.source} need not cut"
    return "search your code and its dependencies for the marker's words"
