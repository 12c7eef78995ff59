"""Masking keeps lengths and JSON, changes nothing the second time, and hides a key whatever stands around it."""

import json
import random

import samples
from mutating import mutated_text
from secrets_made_up import KEYS, PERSONAL

from unsilent.text.redaction import Redactor

MAX_BYTES = 600
_FORMS = (
    *("{}", "password={}", '{{"api_key": "{}", "n": 1}}', "Authorization: Bearer {}", "<token>{}</token>", "密码：{}"),
    *(
        "postgres://ann:{}@db.internal/x",
        "name,password\nann,{}\nbo,x1",
        "--password {}",
        '"{{\\"secret\\": \\"{}\\"}}"',
    ),
)


def seeds():
    values = [*KEYS.values(), *PERSONAL.values(), "hunter22"]
    yield from (_FORMS[number % len(_FORMS)].format(value).encode() for number, value in enumerate(values * 3))
    yield from (text.encode(errors="replace")[:MAX_BYTES] for text in samples.message_texts()[::60])


def mutate(data, random):
    return mutated_text(data.decode(errors="replace"), random).encode(errors="replace")


def check(data):
    text, chance = data.decode(errors="replace"), random.Random(data)
    redactor = Redactor(b"key", personal=chance.random() < 0.5)
    assert len(redactor.body(data)) == len(data)
    masked = redactor.text(text)
    assert (len(masked), len(masked.encode())) == (len(text), len(text.encode()))
    assert redactor.text(masked) == masked
    key, at = chance.choice(list(KEYS.values())), chance.randint(0, len(text))
    planted = f"{text[:at]} {key} {text[at:]}"
    assert key[-12:] not in redactor.text(planted) or key[-12:] in text
    document = redactor.body(json.dumps({"content": planted}, ensure_ascii=chance.random() < 0.5).encode())
    inner = json.loads(document)["content"]
    assert len(inner) == len(planted)
    assert key[-12:] not in inner or key[-12:] in text
    pieces = [planted[start : start + 7] for start in range(0, len(planted), 7)]
    stream = "".join(f"data: {json.dumps({'delta': {'content': piece}})}\n\n" for piece in pieces).encode()
    chunks = [json.loads(line[5:]) for line in redactor.stream(stream).split(b"\n\n") if line]
    assert key[-12:] not in "".join(chunk["delta"]["content"] for chunk in chunks) or key[-12:] in text
