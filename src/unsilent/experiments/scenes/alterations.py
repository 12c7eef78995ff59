"""The one thing that an experiment changes."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from unsilent.experiments.scenes.changes import alarms, delivery_behind
from unsilent.experiments.scenes.scene import ReplayError, Scene
from unsilent.model import Settings
from unsilent.threads import messages_of


class Alteration(Struct, frozen=True):
    """By default nothing, which is the control."""

    label: str = ""
    fields: Mapping[str, Any] = {}
    results: Mapping[int | str, object] = {}
    texts: Mapping[str, str] = {}
    """Each text of a request that is one of these keys is replaced."""

    def applied(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self.applied(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self.applied(item) for item in value]
        return self.texts.get(value, value) if isinstance(value, str) else value


def restoring(scene: Scene, settings: Settings) -> Alteration:
    """Only a tool's message is replaced: in any other, the records cannot be told from the words around them."""
    texts = {}
    for finding, ledger in alarms(scene, settings):
        if (delivery := delivery_behind(finding, ledger)) and delivery.place.step.kind == "model":
            cut = delivery.place.text
            if any(message.role == "tool" and message.text == cut for message in messages_of(delivery.place.step)):
                texts[cut] = delivery.source.text
    if not texts:
        raise ReplayError("nothing can be restored: no tool's result in the scene was cut on its way into its message")
    return Alteration("with the lost records put back", texts=texts)
