# Three PEs run the same blob side by side. They share the DMA engines, DDR and the firmware's core.
# Try --set models.classifier.pes=a.
format: 1
duration_ms: 300
warm_up_ms: 20

devices:
  npu:
    config: 4000
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}
    pes: {a: 2, b: 2, c: 2}  # tiles of each

models:
  classifier:
    blob: ../../traces/tiny-cnn.4000.tiles2.blob
    pes: [a, b, c]
    in_flight: 6
