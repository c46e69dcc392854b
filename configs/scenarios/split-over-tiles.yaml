# One blob, whose layers the compiler has split over all the tiles of one PE. A request is quick, and there is no
# pipeline to fill. Its blob is the backbone of chain-over-pes.yaml, compiled for four tiles instead of two.
format: 1
duration_ms: 500
warm_up_ms: 50

devices:
  npu:
    config: 4000
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}
    pes: {whole: 4}

models:
  network:
    blob: ../../traces/tiny-cnn.4000.blob
    in_flight: 2
