"""Help for what goes into a prompt. `docs/smoke.md` describes it. Only the names here are public."""

from unsilent.context.numbering import Coverage, Numbered, numbered

__all__ = ["Coverage", "Numbered", "numbered"]
