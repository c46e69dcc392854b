"""`vpu-sim serve --device NPU`: runs blobs on this machine's NPU through OpenVINO, for remote clients.

This folder stands alone. Copy it to the machine, `pip install openvino aiohttp`, and start it with
`python -m npu_board`. It imports nothing else of vpu-sim, and uses nothing that Windows lacks.
"""

VERSION = "0.1.0"
