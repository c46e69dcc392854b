# A smaller, dedicated block runs the first convolutions of one request while the main NPU runs the rest of the one
# before. They hand over through the DDR that they share. The slower block sets the rate; against
# latency-mode.yaml, more requests complete and each takes longer.
# Try --set devices.stem.dpu.clock_mhz=3, which makes the small block the slower.
format: 1
duration_ms: 1000
warm_up_ms: 50

devices:
  main:
    config: 5010
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}
  stem:  # one tile, with DMA engines and firmware of its own
    config: 5020
    set: {dpu.clock_mhz: 10}

models:
  network:
    in_flight: 2
    stages:
      - {name: first convolutions, blob: ../../traces/tiny-cnn.5020.blob, pes: stem}
      - {name: rest, blob: ../../traces/long-chain.5010.blob, pes: main}
