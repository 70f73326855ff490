"""The LLM judge beside Ragas and DeepEval, on RAGTruth QA: python -m benchmarks.llm_judges ragtruth.jsonl.gz

One loopback server answers all three after a fixed latency, eight requests at a time. It is no model, so this
measures requests, prompt size and overhead, and nothing about accuracy.
"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.rig import throwaway_python
from tests.support.loopback import SENTENCE, Llm, data_of
from tests.support.program import Program, write_jsonl

LATENCY, CONCURRENCY, SIZES = 0.5, 8, (16, 400)
NO_TELEMETRY = {
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
}
# Ragas 0.4.3 does not import beside later versions of langchain-community.
PEERS = {"Ragas": ["ragas==0.4.3", "langchain-community<0.4.2"], "DeepEval": ["deepeval==4.3.1"]}


class Server(Llm):
    def __init__(self, answers: list[str]) -> None:
        super().__init__()
        self._room, self.times = threading.Semaphore(CONCURRENCY), []
        # Peers send the claims back in their next request, so these are of the usual number and length.
        self._claims = re.findall(SENTENCE, sorted(answers, key=len)[len(answers) // 2])

    def respond(self, request):
        self.times.append(time.monotonic())
        with self._room:
            time.sleep(LATENCY)
        self.times.append(time.monotonic())
        return self.reply(self._content(request))(request)

    def _content(self, request) -> object:
        if '"Findings"' in json.dumps(request.body):
            return self.findings(data_of(request))
        asked, claims = json.dumps(request.body), self._claims
        shapes = {
            "NLIStatementOutput": {
                "statements": [{"statement": each, "reason": "Stated.", "verdict": 1} for each in claims]
            },
            "StatementGeneratorOutput": {"statements": claims},
            '"Truths"': {"truths": claims},
            '"Claims"': {"claims": claims},
            '"Verdicts"': {"verdicts": [{"verdict": "yes", "reason": None}] * len(claims)},
            "FaithfulnessScoreReason": {"reason": "Stated."},
        }
        return next((content for name, content in shapes.items() if name in asked))

    def prompt_characters(self) -> int:
        """Every message's text, and the schema of the reply."""

        def text_of(content) -> str:
            return content if isinstance(content, str) else "".join(block["text"] for block in content)

        return sum(
            sum(len(text_of(message["content"])) for message in request.body["messages"])
            + len(json.dumps(request.body.get("response_format", "")))
            for request in self.requests
        )


def main() -> None:
    with gzip.open(sys.argv[1]) as lines:
        rows = [row for row in map(json.loads, lines) if row["task"].lower() == "qa"]
    with tempfile.TemporaryDirectory() as scratch:
        commands = {"groundwatch": [sys.executable, "-m", "groundwatch", "score", "--judge", "openai"]}
        for name, requirements in PEERS.items():
            script = Path(f"benchmarks/peers/{name.lower()}_faithfulness.py").resolve()
            commands[name] = [throwaway_python(Path(scratch, name), *requirements), script]
        print(
            "| | Answers | Requests each | Prompt characters each | Answers/s at the server | Whole command |"
        )
        for size in SIZES:
            file = write_jsonl(Path(scratch, "turns.jsonl"), rows[:size])
            for name, command in commands.items():
                with Server([row["answer"] for row in rows]) as server:
                    environment, started = (
                        Program(scratch).environment | server.environment() | NO_TELEMETRY,
                        time.monotonic(),
                    )
                    subprocess.run(
                        [*command, file], env=environment, cwd=scratch, check=True, stdout=subprocess.DEVNULL
                    )
                    whole = time.monotonic() - started
                figures = f"{len(server.requests) / size:.1f} | {server.prompt_characters() / size:,.0f}"
                speed = size / (max(server.times) - min(server.times))
                print(f"| {name} | {size} | {figures} | {speed:.2f} | {whole:.1f} s |", flush=True)


if __name__ == "__main__":
    main()
