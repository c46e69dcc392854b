# Two models stay in DDR and take turns on one PE. The urgent one goes first, but a job that runs is never stopped.
# Try --set models.camera.priority=0.
format: 1
duration_ms: 1000

devices:
  npu:
    config: 4000
    # The example blobs are tiny, so a slow clock makes them take as long as real networks do.
    set: {dpu.clock_mhz: 10}
    switch_us: 50  # an example: the cost of a switch has not been measured

models:
  camera:
    blob: ../../traces/tiny-cnn.4000.blob
    priority: 1
    arrivals: periodic
    rate_hz: 120
    deadline_us: 5000
  indexing:  # takes whatever time is left
    blob: ../../traces/residual-int8.4000.blob
    in_flight: 4
