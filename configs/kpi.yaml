# The project's own gate over the example blobs. docs/how-to/gate.md describes the format.
format: 1
baseline: ../traces/baselines/kpi.json

checks:
  - {metric: device_us, tolerance_percent: 1}
  - {metric: firmware_us, tolerance_percent: 1}
  - {metric: end_to_end_us, tolerance_percent: 1}

entries:
  - blob: ../traces/tiny-cnn.3720.blob
  - blob: ../traces/tiny-cnn.4000.blob
    checks:
      - {metric: end_to_end_us, max: 1000}
  - blob: ../traces/tiny-cnn.4000.full-wlm.blob
  - blob: ../traces/tiny-cnn.5010.blob
  - blob: ../traces/tiny-cnn.5020.blob
  - blob: ../traces/long-chain.3720.blob
  - blob: ../traces/long-chain.4000.blob
  - blob: ../traces/long-chain.5010.blob

  - name: four requests on two tiles
    blob: ../traces/tiny-cnn.4000.tiles2.blob
    requests: 4
    checks:
      - {metric: throughput_fps, tolerance_percent: 1, min: 1000}

  - name: slow memory
    blob: ../traces/residual-int8.4000.blob
    config: 4000
    set:
      ddr.bandwidth_gb_s: 20

  - blob: ../traces/residual-int8.4000.profiled.blob
    checks:
      - {layer: stem/WithoutBiases, tolerance_percent: 2}
      - {layer: block1.depthwise/WithoutBiases, metric: dpu_us, tolerance_percent: 2}
