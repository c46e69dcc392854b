"""The application that runs on the virtual NPU, in a folder where sim/device/worker/call_log.cpp writes.

It leaves a recording there, whose layout is in sim/input/language/recording.cpp.
"""

import functools
import json
import pickle
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino_genai as genai

from .._channel import COUNT, Json
from .decoder import Decoder
from .genai import JOB_NAME, RECORDING_NAME, Job
from .placeholders import Placeholders
from .stages import last_prompts

Calls = list[tuple[int, int]]  # a graph, and whether it is queued behind the call before it
WHISPER_SAMPLES = 30 * 16_000


class Log:
    def __init__(self) -> None:
        self.file = Path("calls").open()  # noqa: SIM115
        self.graphs: dict[int, int] = {}  # their places in the recording

    def two_tokens(self, result: Any) -> Json:
        """The calls since the last time, on either side of the first token."""
        first_token_ns = result.perf_metrics.raw_metrics.m_new_token_times[0] * 1e6
        stage: dict[str, Calls] = {"prefill": [], "step": []}
        previous = None
        for line in self.file.readlines():
            time_ns, graph, is_chained = map(int, line.split())
            # The plugin chains the calls of one graph, even if the host waits for others between them.
            is_queued, previous = int(is_chained and graph == previous), graph
            place = self.graphs.setdefault(graph, len(self.graphs))
            stage["prefill" if time_ns < first_token_ns else "step"].append((place, is_queued))
        if not all(stage.values()):
            sys.exit("with these properties, GenAI does not run the model on the NPU")
        return stage


def record_text(job: Job, log: Log) -> Json:
    folder = job.folder
    if job.architecture:
        folder = Path("model")
        Decoder(job.architecture, Placeholders(job.weights)).save(folder / "openvino_model.xml")
    limits = {"MAX_PROMPT_LEN": job.max_prompt, "MIN_RESPONSE_LEN": job.min_response}
    pipeline = genai.LLMPipeline(folder, genai.Tokenizer(Path.cwd()), "NPU", **job.properties | limits)
    two_greedy_tokens = genai.GenerationConfig(max_new_tokens=2, ignore_eos=True)
    two_greedy_tokens.set_eos_token_id(0)

    @functools.cache
    def stage_at(prompt: int) -> Json:
        # No prompt starts as another did, or NPUW might find it in its cache of prefixes.
        ids = np.random.default_rng(prompt).integers(0, 2, (1, prompt))
        inputs = genai.TokenizedInputs(ov.Tensor(ids), ov.Tensor(np.ones_like(ids)))
        return log.two_tokens(pipeline.generate(inputs, two_greedy_tokens))

    ends = [*last_prompts(stage_at, 1, job.max_prompt), job.max_prompt]
    return {"encoder": [], "stages": [stage_at(prompt) | {"last_prompt": prompt} for prompt in ends]}


def record_speech(job: Job, log: Log) -> Json:
    pipeline = genai.WhisperPipeline(job.folder, "NPU", **job.properties)
    config = pipeline.get_generation_config()
    config.max_new_tokens, config.min_new_tokens = 2, 2
    if config.is_multilingual:
        config.language = "<|en|>"
    stage = log.two_tokens(pipeline.generate(np.zeros(WHISPER_SAMPLES, np.float32), config))
    encoder, *stage["prefill"] = stage["prefill"]
    return {"encoder": [encoder], "stages": [stage | {"last_prompt": 1}]}


def main() -> None:
    job, log = pickle.loads(Path(JOB_NAME).read_bytes()), Log()
    try:
        manifest = (record_speech if job.is_speech else record_text)(job, log)
    except RuntimeError as error:
        sys.exit(str(error))
    blobs = [Path(str(graph)) for graph in log.graphs]
    text = json.dumps(manifest | {"blob_bytes": [blob.stat().st_size for blob in blobs]}).encode()
    with Path(RECORDING_NAME).open("wb") as recording:
        recording.write(COUNT.pack(len(text)) + text)
        for blob in blobs:
            with blob.open("rb") as content:
                shutil.copyfileobj(content, recording)
            blob.unlink()
