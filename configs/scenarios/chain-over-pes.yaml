# A network in two blobs, each on a PE of its own, as a pipeline: the first leaves its output in DDR for the second.
# The slower PE sets the rate, and a request passes the drivers and the firmware twice.
# split-over-tiles.yaml is the other way to use several tiles.
format: 1
duration_ms: 500
warm_up_ms: 50

devices:
  npu:
    config: 4000
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}
    pes: {front: 2, back: 2}

models:
  network:
    in_flight: 3
    stages:
      - {name: backbone, blob: ../../traces/tiny-cnn.4000.tiles2.blob, pes: front}
      - {name: head, blob: ../../traces/long-chain.4000.blob, pes: back}
