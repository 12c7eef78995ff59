"""Each client in its local mode. A scene whose client is not installed raises `ModuleNotFoundError`."""

from scenes import play, scene

TEXTS = [f"第{number}号门店的巡检记录" for number in range(9)]
VECTORS = [[1.0, number / 10] for number in range(9)]
ROWS = [{"title": "巡检", "正文": text, "odd": number % 2} for number, text in enumerate(TEXTS)]


def chroma_collection(name):
    import chromadb

    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    return client, client.create_collection(name, embedding_function=None)


@scene
def chroma():
    _, reports = chroma_collection("reports")
    reports.add([str(number) for number in range(9)], VECTORS, ROWS, TEXTS)
    options = ({}, {"where": {"odd": 1}}, {"include": ["distances"]})
    return [reports.query([VECTORS[0]], n_results=3, **each)["ids"] for each in options]


@scene
def large_chroma():
    _, reports = chroma_collection("large")
    for start in range(0, 10_002, 5001):
        keys = [str(number) for number in range(start, start + 5001)]
        reports.add(keys, [[1.0, float(key)] for key in keys], documents=keys)
    return [len(reports.query([VECTORS[0]])["ids"][0]) for _ in range(2)]


def fill_qdrant(client):
    from qdrant_client import models

    yield client.create_collection("reports", models.VectorParams(size=2, distance="Euclid"))
    yield client.upsert("reports", [models.PointStruct(id=n, vector=VECTORS[n], payload=ROWS[n]) for n in range(9)])
    yield client.delete("reports", [8])


@scene
def qdrant():
    from qdrant_client import QdrantClient, models

    list(fill_qdrant(client := QdrantClient(":memory:")))
    odd = models.Filter(must=[models.FieldCondition(key="odd", match=models.MatchValue(value=1))])
    options = ({}, {"query_filter": odd}, {"with_payload": False})
    return [
        [point.id for point in client.query_points("reports", VECTORS[0], limit=3, **each).points] for each in options
    ]


@scene
async def async_qdrant():
    from qdrant_client import AsyncQdrantClient

    for pending in fill_qdrant(client := AsyncQdrantClient(":memory:")):
        await pending
    return [point.id for point in (await client.query_points("reports", VECTORS[0], limit=3)).points]


@scene
def milvus():
    import tempfile

    from pymilvus import MilvusClient

    with tempfile.TemporaryDirectory() as folder:
        client = MilvusClient(f"{folder}/milvus.db")
        client.create_collection("reports", dimension=2, metric_type="L2")
        client.insert("reports", [{"id": number, "vector": VECTORS[number], **ROWS[number]} for number in range(9)])
        [hits] = client.search("reports", [VECTORS[0]], limit=3, output_fields=["title", "正文"])
        client.close()
    return [hit["entity"]["正文"] for hit in hits]


def embedding():
    from langchain_core.embeddings import DeterministicFakeEmbedding

    return DeterministicFakeEmbedding(size=8)


def search_twice(store, only_odd):
    options = ({}, {"filter": only_odd})
    return [len(store.as_retriever(search_kwargs=each).invoke("门店")) for each in options]


@scene
def langchain_chroma():
    from langchain_chroma import Chroma

    client, _ = chroma_collection("langchain")
    return search_twice(
        Chroma.from_texts(TEXTS, embedding(), ROWS, collection_name="langchain", client=client), {"odd": 1}
    )


@scene
def langchain_qdrant():
    from langchain_qdrant import QdrantVectorStore
    from qdrant_client import models

    odd = models.Filter(must=[models.FieldCondition(key="metadata.odd", match=models.MatchValue(value=1))])
    return search_twice(QdrantVectorStore.from_texts(TEXTS, embedding(), ROWS, location=":memory:"), odd)


@scene
def langchain_faiss():
    import faiss  # noqa: F401
    from langchain_community.vectorstores import FAISS

    return search_twice(FAISS.from_texts(TEXTS, embedding(), ROWS), {"odd": 1})


@scene
def langchain_bm25():
    import rank_bm25  # noqa: F401
    from langchain_community.retrievers import BM25Retriever

    return len(BM25Retriever.from_texts(TEXTS).invoke("门店"))


def nodes():
    from llama_index.core.schema import TextNode

    return [TextNode(text=f"report {text}", metadata={"odd": number % 2}) for number, text in enumerate(TEXTS)]


@scene
def llamaindex_chroma():
    from llama_index.vector_stores.chroma import ChromaVectorStore  # isort: skip
    from llama_index.core import MockEmbedding, VectorStoreIndex
    from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

    store = ChromaVectorStore(chroma_collection("llamaindex")[1])
    index = VectorStoreIndex.from_vector_store(store, MockEmbedding(embed_dim=4))
    index.insert_nodes(nodes())
    odd = MetadataFilters(filters=[MetadataFilter(key="odd", value=1)])
    return [len(index.as_retriever(filters=each).retrieve("门店")) for each in (None, odd)]


@scene
def llamaindex_bm25():
    from llama_index.retrievers.bm25 import BM25Retriever

    return len(BM25Retriever.from_defaults(nodes=nodes()).retrieve("report"))


play()
