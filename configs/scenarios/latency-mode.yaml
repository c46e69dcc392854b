# The main NPU runs the whole network, one request at a time. Compare throughput-mode.yaml.
format: 1
duration_ms: 1000
warm_up_ms: 50

devices:
  main:
    config: 5010
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}

models:
  network:
    in_flight: 1
    stages:  # with a real network, this would be one blob
      - {name: first convolutions, blob: ../../traces/tiny-cnn.5010.blob}
      - {name: rest, blob: ../../traces/long-chain.5010.blob}
