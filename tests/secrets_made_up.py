"""Made-up credentials and personal data. They are put together here, so that no scanner takes this file for a leak."""

import random
import string

MIXED = string.ascii_letters + string.digits


def noise(length, alphabet=MIXED, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def hexadecimal(length, seed=0):
    return noise(length, "0123456789abcdef", seed)


def key(seed=0):
    return "sk-" + "proj-" + noise(48, seed=seed)


def card(seed=0):
    digits = "4" + noise(14, string.digits, seed)
    total = sum(int(d) if place % 2 else sum(divmod(2 * int(d), 10)) for place, d in enumerate(digits))
    return digits + str(-total % 10)


def chinese_id(seed=0):
    digits = f"1101051985{seed % 12 + 1:02}{seed % 28 + 1:02}{seed:03}"
    weights = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)
    return digits + "10X98765432"[sum(int(d) * weight for d, weight in zip(digits, weights, strict=True)) % 11]


def mobile(seed=0):
    return "138" + noise(8, string.digits, seed)


def email(seed=0):
    return f"{['li.wei', 'maria', 'j_okafor'][seed % 3]}{seed}@example.com"


KEYS = {
    "openai": key(),
    "anthropic": "sk-" + "ant-api03-" + noise(93) + "AA",
    "deepseek": "sk-" + hexadecimal(32),
    "siliconflow": "sk-" + noise(48, string.ascii_lowercase),
    "zhipu": hexadecimal(32) + "." + noise(16),
    "google": "AI" + "za" + noise(35),
    "github": "gh" + "p_" + noise(36),
    "hugging face": "hf" + "_" + noise(34, string.ascii_letters),
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "alibaba": "LT" + "AI" + noise(20),
    "tencent": "AK" + "ID" + noise(32),
    "volcengine": "AK" + "LT" + noise(43),
    "baidu": "bce-" + "v3/ALTAK-" + noise(21) + "/" + hexadecimal(40),
    "modelscope": "ms-" + "-".join(hexadecimal(length, seed) for seed, length in enumerate((8, 4, 4, 4, 12))),
    "dify": "app" + "-" + noise(24),
    "slack": "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24),
    "stripe": "sk" + "_live_" + noise(24),
    "jwt": "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "J" + noise(40) + "." + noise(43),
}
PERSONAL = {
    "e-mail": "li.wei+work@mail.example.com",
    "qq mail": "12345678@qq.com",
    "mobile": mobile(),
    "spaced mobile": "138 0013 8000",
    "landline": "0755-23456789",
    "american": "415-555-0142",
    "card": card(),
    "spaced card": " ".join(card(1)[at : at + 4] for at in range(0, 16, 4)),
    "chinese id": chinese_id(),
    "private address": "192.168.31.207",
}
