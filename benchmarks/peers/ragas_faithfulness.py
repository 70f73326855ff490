"""Ragas's faithfulness on a file of turns, through OPENAI_BASE_URL."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI
from ragas.llms.base import llm_factory
from ragas.metrics.collections import Faithfulness


async def main():
    metric = Faithfulness(llm=llm_factory("gpt-4o-mini", client=AsyncOpenAI()))
    turns = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
    room = asyncio.Semaphore(32)

    async def score(turn):
        async with room:
            await metric.ascore(
                user_input=turn["question"], response=turn["answer"], retrieved_contexts=turn["contexts"]
            )

    await asyncio.gather(*map(score, turns))


asyncio.run(main())
