# One request at a time: the next is submitted when the last has returned. The NPU idles while the drivers work.
# docs/how-to/deploy.md describes every key.
format: 1
duration_ms: 100
warm_up_ms: 2

devices:
  npu: {config: 4000}  # without 'pes', all its tiles are one PE

models:
  classifier:
    blob: ../../traces/tiny-cnn.4000.blob
    arrivals: closed
    in_flight: 1
