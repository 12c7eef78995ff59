"""Masking of credentials and personal data. `docs/redaction.md` says what is masked, and how."""

from unsilent.text.redaction.redactor import Redactor

__all__ = ["Redactor"]
