"""50 records in one prompt, to a model whose window is too small for them."""

import os
import sys

import ollama
import openai

HOST, MODEL = os.environ["OLLAMA_URL"], os.environ["MODEL"]
orders = "\n".join(f"ORD-{1000 + n}, customer {n * 7919 % 1000}, amount {20 + n * 13.37:.2f}" for n in range(50))
messages = [{"role": "user", "content": f"{orders}\n\nHow many orders are there?"}]
if sys.argv[1] == "native":
    ollama.Client(HOST).chat(MODEL, messages, options={"num_ctx": int(sys.argv[2]), "num_predict": 200, "stop": ["."]})
else:
    client = openai.OpenAI(base_url=f"{HOST}/v1", api_key="unused")
    list(client.chat.completions.create(model=MODEL, messages=messages, max_tokens=200, stop=["."], stream=True))
