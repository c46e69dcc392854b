"""Language models: has OpenVINO GenAI run one on the virtual NPU, and keeps its blobs and calls."""
