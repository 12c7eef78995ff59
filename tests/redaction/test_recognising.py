"""What is masked, and what must not be."""

import json

import pytest
from secrets_made_up import KEYS, PERSONAL, card, hexadecimal, key, noise
from shapes import SHAPES

from unsilent.model import RedactSpec
from unsilent.text.redaction import Redactor

STORING, SHARING = Redactor(b"one"), Redactor(b"two", personal=True)
WORD, RANDOM = "hunter2x9", noise(32)
LAYERS = (str, json.dumps, lambda text: json.dumps({"arguments": json.dumps([text], ensure_ascii=False)}))


def assert_only_it_is_masked(redactor, template, secret):
    before, after = template.split("§")
    for layer in LAYERS:
        masked = redactor.text(layer(before + secret + after))
        opening, closing = layer(before + "SECRET" + after).split("SECRET")
        assert masked.startswith(opening) and masked.endswith(closing)
        placeholder = masked[len(opening) : len(masked) - len(closing)]
        assert "~~~" in placeholder and secret[-6:] not in placeholder
        assert redactor.text(masked) == masked


@pytest.mark.parametrize("secret", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("template", ["§", "use §.", "a\n§\nb", "就是§，请用", "X=§;", "?a=1&b=§&c=2", "('§',)"])
def test_a_key_is_known_by_its_shape(template, secret):
    assert_only_it_is_masked(STORING, template, secret)


@pytest.mark.parametrize(
    "template",
    [
        '{"password": "§", "user": "ann"}',
        '{"clientSecret":"§"}',
        "{'db_passwd': '§'}",
        '{"api_keys": ["§"]}',
        '{"name": "DB_PASSWORD", "value": "§"}',
        '{"key": "http.request.header.x-api-key", "value": {"stringValue": "§"}}',
        '[("authorization", "Basic §"), ("accept", "*/*")]',
        "Authorization: Bearer §\r\nHost: example.com",
        "curl -H 'X-Api-Key: §' https://example.com",
        "export OPENAI_API_KEY=§\n",
        'os.environ["DASHSCOPE_API_KEY"] = "§"',
        "Client(api_key='§', timeout=3)",
        "db:\n  password: §\n  port: 5432",
        "[db]\npassword = §\n",
        "<password>§</password>",
        '<login password="§"/>',
        "curl -u ann:§ https://example.com",
        "mysql --password § -h db",
        "['run', '--api-key', '§']",
        "Server=db;Uid=sa;Pwd=§;Encrypt=yes",
        "postgres://app:§@db.example.com:5432/shop",
        "redis://:§@cache/0",
        "app:§@tcp(db:3306)/shop",
        "https://example.com/send?access_token=§&x=1",
        "my password is §, keep it safe",
        "**Password:** §",
        "**Password**: `§`",
        "数据库密码是§，请保密",
        "密钥：§",
        '{"登录密码": "§"}',
    ],
)
def test_a_value_is_known_by_its_name(template):
    assert_only_it_is_masked(STORING, template, WORD)


@pytest.mark.parametrize(
    "template",
    [
        '{"token": "§"}',
        "ARK_KEY=§",
        "GET /v1beta/models?key=§ failed",
        "sent Bearer § twice",
        "Incorrect API key: §.",
        "https://§@git.example.com/a.git",
        "https://open.feishu.cn/open-apis/bot/v2/hook/§",
    ],
)
def test_a_vaguer_name_counts_if_the_value_looks_random(template):
    assert_only_it_is_masked(STORING, template, RANDOM)


def test_a_cookie_that_ends_in_a_quote_leaves_its_json_whole():
    assert json.loads(STORING.text(json.dumps({"log": 'Cookie: a="', "n": 1}))) == {"log": 'Cookie: ~~"', "n": 1}


def test_all_of_a_cookie_header_is_masked():
    assert_only_it_is_masked(STORING, "Cookie: §\nAccept: */*", "theme=dark; sid=a81kd92")


@pytest.mark.parametrize(
    "password", ['a"b\\c d,e', "p@ss/w0rd!", "密码很长的一句话", "clé🔑secrète", "correct horse battery"]
)
def test_a_quoted_password_may_hold_anything(password):
    for ensure_ascii in (False, True):
        masked = json.loads(STORING.text(json.dumps({"password": password, "n": "next"}, ensure_ascii=ensure_ascii)))
        assert masked == {"password": STORING.value({"password": password})["password"], "n": "next"}
        assert len(masked["password"].encode()) == len(password.encode())
        assert password[:3] not in masked["password"] and password[-3:] not in masked["password"]


def test_a_private_key_is_masked_to_its_last_line():
    lines = [noise(64, seed=seed) for seed in range(4)] + ["Zx9/Qw=="]
    template = "-----BEGIN RSA " + "PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----\nThat is all"
    assert_only_it_is_masked(STORING, template, "\n".join(lines))
    assert not any(line in STORING.text(template.replace("§", "\n".join(lines))) for line in lines)


@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"tuples", "json header and rows"}))
@pytest.mark.parametrize("column", ["password", "api_key"])
@pytest.mark.parametrize("place", range(3))
def test_a_named_value_has_one_placeholder_in_every_shape(shape, column, place):
    def rows(hide):
        plain = [[("id", f"u-{n}"), ("city", "Oslo")] for n in range(4)]
        return [dict([*row[:place], (column, hide(f"pw{n}Xq7z{n}")), *row[place:]]) for n, row in enumerate(plain)]

    expected = SHAPES[shape](rows(lambda value: STORING.value({column: value})[column]))
    assert "~~~" in expected
    assert STORING.text(SHAPES[shape](rows(str))) == expected
    assert json.loads(STORING.body(json.dumps({"c": SHAPES[shape](rows(str))}).encode())) == {"c": expected}


@pytest.mark.parametrize(
    "table",
    ["id, password, name\n1, §, Ann\n", "id,password\n1,\n  \n2,§\n", 'note,password\n"two\nlines, ""quoted""",§\n'],
)
def test_a_column_of_an_untidy_table_is_masked(table):
    assert_only_it_is_masked(STORING, table, WORD)


def test_a_column_of_a_data_frame_is_masked():
    printed = "   user  password\n0   ann  hunter22\n1   bob  swordf1sh\n\n[2 rows x 2 columns]"
    masked = STORING.text(printed)
    assert masked.count("~~~") == 2 and "ann" in masked and masked.endswith("[2 rows x 2 columns]")


@pytest.mark.parametrize("secret", PERSONAL.values(), ids=PERSONAL)
@pytest.mark.parametrize("template", ["§", "reach §.", "a\n§\nb", "联系§谢谢", "a,§,b", "| § |", "('§',)"])
def test_personal_data_is_masked_only_for_sharing(template, secret):
    assert_only_it_is_masked(SHARING, template, secret)
    assert STORING.text(secret) == secret


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("+86 §", "13800138000"),
        ("+§ ok", "44 20 7946 0958"),
        ("call (§", "415) 555-0142"),
        ("http://§.internal:8000/v1", "gpu-07.prod"),
        ("http://§:11434/api/chat", "gpubox-seven"),
        ("http://§:11434/api/chat", "10.20.30.140"),
        ("§.local", "orders.default.svc.cluster"),
        ("http://ollama.§.corp/v1", "research"),
    ],
)
def test_what_tells_nothing_stays_around_personal_data(template, secret):
    assert_only_it_is_masked(SHARING, template, secret)


def test_a_host_is_still_masked_behind_a_masked_password():
    shared = SHARING.text(STORING.text("postgres://app:hunter22@billing.corp/shop"))
    assert "billing" not in shared and shared.startswith(STORING.text("postgres://app:hunter22@"))


@pytest.mark.parametrize(
    "text",
    [
        '{"max_tokens": 4096, "prompt_tokens": 12345, "token": "hello", "eos_token": "</s>"}',
        f'{{"next_page_token": "{RANDOM}", "nextToken": "{RANDOM}", "cursor": "eyJpZCI6MTIzNDU2Nzg5MH0="}}',
        f'{{"signature": "{noise(90)}/AIza{noise(90)}", "idempotency_key": "{RANDOM}", "key": "{RANDOM}"}}',
        f'{{"id": "call_{noise(24)}", "trace_id": "{hexadecimal(32)}", "file": "{hexadecimal(32)}.json"}}',
        '{"properties": {"password": {"type": "string"}}, "required": ["password", "username"]}',
        '{"password": null, "secret": false, "api_key": "", "has_password": "yes", "passwd": "${DB_PASSWD}"}',
        '{"password": ["This field is required."], "pwd": "/home/ann", "authorization": "[REDACTED]"}',
        '{"at": 1767225600, "ms": 1767225600123, "ns": 1767225600123456789, "day": "2026-01-02 03:04:05"}',
        f"ORD-13800138000, 202601021234567890, 4111111111111112, 0.13800138000, 110105198501010000, {card()}7",
        "http://localhost:11434/api/chat http://127.0.0.1:8080 https://api.deepseek.com/v1 http://8.8.8.8/",
        "http://host.docker.internal:11434 http://ollama:11434 threading.local() .env.local version 10.0.19041.1",
        "def login(user, password: str, api_key=None):\n    token = get_token()\n    connect(password=password)",
        'password = input("password: ")\nkey = os.environ["API_KEY"]\nself.secret = settings.secret',
        "To reset your password: click the link. The password is wrong. 密码是什么？ A bearer token is needed.",
        "task-1234567890abcdefgh sk-learn-pipeline-example hf_hub_download npm_config_cache ASIA sk-SK",
        "npm i react@18.2.0 lodash@latest, git@github.com:org/repo.git, logo@2x.png, @property",
        "- secret: mail-tls\n  issuer: acme",
        "f(\n    user, password, host,\n    port, name, mode,\n)",
        "| password | string | What the user typed |\n| name | string | Who it is |",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    for layer in LAYERS:
        assert SHARING.text(layer(text)) == layer(text)


def test_the_user_adds_patterns_fields_and_hosts():
    rules = RedactSpec(patterns=(r"\bEMP-\d{6}", r"工号：(\w+)"), fields=("pin_code", "住址"), hosts=("example.net",))
    redactor = Redactor(b"key", rules, personal=True)
    for template, secret in [
        ("see\n§ now", "EMP-004211"),
        ("工号：§。", "A90017"),
        ('{"userPinCode": "§", "code": "E17"}', "771204"),
        ('{"家庭住址": "§"}', "12 Elm Street"),
        ("https://§/x and myexample.net", "wiki.example.net"),
    ]:
        assert_only_it_is_masked(redactor, template, secret)


def test_the_user_exempts_fields():
    redactor = Redactor(b"key", RedactSpec(keep_fields=("demo_password", "order_no")), personal=True)
    kept = {"demoPassword": WORD, "order_no": card(), "also": {"order_no": int(card())}}
    masked = redactor.value({**kept, "password": WORD, "note": key()})
    assert masked == {**kept, "password": redactor.value({"password": WORD})["password"], "note": redactor.text(key())}
    assert masked["password"] != WORD


def test_the_rules_can_ask_for_personal_data_to_be_masked_always():
    assert Redactor(b"key", RedactSpec(personal=True)).text("ann@example.com").startswith("~~~@")


def test_a_pattern_that_would_backtrack_for_ever_ends():
    text = "a" * 5000 + "!"
    assert Redactor(b"key", RedactSpec(patterns=("(a+)+$",))).text(text) == text


@pytest.mark.parametrize("url", ["/weather?q=Oslo&appid={}", "/geocoding/v3?ak={}&x=1", "/bot123456789:AAH{}/getMe"])
def test_a_key_in_the_url_of_a_tools_call(url):
    secret = "9f3b7c1d5e2a48f6b0c7d3e1a5f29b64"
    assert secret[4:] not in Redactor(None).text(url.format(secret))


def test_an_applications_public_id_in_a_url_stays():
    url = "/oauth2/authorize?appid=wx520c15f417810387&state=1"
    assert Redactor(None).text(url) == url
