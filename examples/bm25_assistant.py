"""A small assistant to benchmark: BM25 over a corpus file, served over HTTP.

    pip install rank-bm25
    python examples/bm25_assistant.py corpus.jsonl --port 8000
    GROUNDWATCH_ASSISTANT_URL=http://127.0.0.1:8000/ask groundwatch benchmark --golden golden.jsonl

It has no language model: it answers with the best passage's two most fitting sentences.
"""

import argparse
import re
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from rank_bm25 import BM25Okapi

from groundwatch_monitor.golden.corpus import read_corpus
from groundwatch_monitor.model.turn import Context

RETRIEVED = 10


class Question(BaseModel):
    question: str


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def create_app(corpus: Path, without: frozenset[str] = frozenset()) -> FastAPI:
    passages = [passage for passage in read_corpus(corpus) if passage.context.id not in without]
    index = BM25Okapi([words(f"{passage.title} {passage.context.text}") for passage in passages])
    app = FastAPI()

    @app.post("/ask")
    def ask(request: Question) -> dict[str, object]:
        asked = words(request.question)
        contexts = [passage.context for passage in index.get_top_n(asked, passages, RETRIEVED)]
        return {
            "answer": answer(set(asked), contexts[0]),
            "contexts": [{"id": context.id, "text": context.text} for context in contexts],
            "versions": {"index": f"{len(passages)} passages"},
        }

    return app


def answer(asked: set[str], passage: Context) -> str:
    if len(asked & set(words(passage.text))) < len(asked) / 3:
        return "I could not find that in the documents."
    sentences = re.split(r"(?<=[.!?])\s+", passage.text.strip())
    fitting = sorted(sentences, key=lambda sentence: -len(asked & set(words(sentence))))[:2]
    return " ".join(f"{sentence} [1]" for sentence in sentences if sentence in fitting)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument(
        "--without", nargs="*", default=[], metavar="ID", help="passages to leave out of the index"
    )
    arguments = parser.parse_args()
    uvicorn.run(
        create_app(arguments.corpus, frozenset(arguments.without)), port=arguments.port, access_log=False
    )
