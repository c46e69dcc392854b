"""Usage: vpu-sim exec -- python genai_probe.py MODEL_FOLDER TOKENS PROMPT...

For scripts/benchmark and the tests. Continues each prompt greedily with OpenVINO GenAI on the NPU, and prints
as JSON its tokens, the new ones, and the seconds that the first and each further one took.
"""

import json
import sys

import openvino_genai as genai


def main() -> None:
    folder, count, *prompts = sys.argv[1:]
    pipeline = genai.LLMPipeline(folder, "NPU")
    runs = []
    for prompt in prompts:
        given = pipeline.get_tokenizer().encode(prompt)
        result = pipeline.generate(given, max_new_tokens=int(count), do_sample=False, ignore_eos=True)
        runs.append(
            {
                "prompt": given.input_ids.data[0].tolist(),
                "tokens": result.tokens[0],
                "first_token_s": result.perf_metrics.get_ttft().mean / 1e3,
                "token_s": result.perf_metrics.get_tpot().mean / 1e3,
            }
        )
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
