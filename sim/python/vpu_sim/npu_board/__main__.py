"""The options of `vpu-sim serve`, for a machine without that program."""

import argparse
import asyncio
import dataclasses
import functools
import importlib.util
import os
import re
import sys
from pathlib import Path

from .protocol import TOKEN_VARIABLE, Limits, Refusal

RANGES = {"port": (0, 65535), "workers": (1, 1024), "queue": (0, 65536), "connections": (1, 65536)}


def number(name: str, text: str) -> float:
    least, most = RANGES.get(name, (0.001, 1e6))
    try:
        if least <= (value := int(text) if name in RANGES else float(text)) <= most:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number from {least} to {most:g}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m npu_board", description="Serves this machine's NPU.")
    parser.add_argument("--host", default="127.0.0.1", help="all but loopback need a token")
    tokens = parser.add_mutually_exclusive_group()
    tokens.add_argument("--token", help=f"default: ${TOKEN_VARIABLE}")
    tokens.add_argument("--token-file", type=Path, metavar="FILE")
    for name, default in {"port": 8750, **dataclasses.asdict(Limits())}.items():
        option, kind = "--" + name.replace("_", "-"), functools.partial(number, name)
        parser.add_argument(option, type=kind, default=default, metavar="N", help=f"default: {default}")
    return parser.parse_args()


def take_token(options: argparse.Namespace) -> str:
    """Empty if there is none. Jobs inherit the environment, so the token is taken out of it."""
    text, source = os.environ.pop(TOKEN_VARIABLE, "") or None, TOKEN_VARIABLE
    if options.token is not None:
        text, source = options.token, "--token"
    if options.token_file is not None:
        content, source = options.token_file.read_bytes(), options.token_file
        # PowerShell's > writes UTF-16.
        text = content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8-sig", "replace")
    if text is not None and not re.fullmatch(r"[!-~]{1,1024}", text.strip()):
        raise Refusal(f"{source}: a token is 1 to 1024 printable ASCII characters without blanks")
    return (text or "").strip()


def main() -> None:
    options = parse_options()
    limits = Limits(**{field.name: getattr(options, field.name) for field in dataclasses.fields(Limits)})
    try:
        token = take_token(options)
        if missing := [name for name in ("openvino", "aiohttp") if not importlib.util.find_spec(name)]:
            raise Refusal(f"serving an NPU needs more: {sys.executable} -m pip install {' '.join(missing)}")
        from .server import serve

        asyncio.run(serve(options.host, options.port, token, limits))
    except (Refusal, OSError) as error:
        print(f"vpu-sim: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
