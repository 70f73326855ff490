"""DeepEval's faithfulness on a file of turns, through OPENAI_BASE_URL."""

import asyncio
import json
import sys
from pathlib import Path

from deepeval.metrics import FaithfulnessMetric
from deepeval.test_case import LLMTestCase


async def main():
    turns = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    room = asyncio.Semaphore(32)

    async def score(turn):
        case = LLMTestCase(
            input=turn["question"], actual_output=turn["answer"], retrieval_context=turn["contexts"]
        )
        async with room:
            await FaithfulnessMetric(model="gpt-4o-mini").a_measure(case, _show_indicator=False)

    await asyncio.gather(*map(score, turns))


asyncio.run(main())
