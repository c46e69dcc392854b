# Two models, each on a PE of its own. Neither waits for the other's tiles, but they share the DMA engines, DDR
# and the firmware's core.
format: 1
duration_ms: 1000

devices:
  npu:
    config: 4000
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}
    pes: {large: 4, small: 2}

models:
  detector:
    blob: ../../traces/residual-int8.4000.blob
    pes: large
    arrivals: periodic
    rate_hz: 240
    deadline_us: 4000
  classifier:
    blob: ../../traces/tiny-cnn.4000.tiles2.blob
    pes: small
    arrivals: poisson
    rate_hz: 250
