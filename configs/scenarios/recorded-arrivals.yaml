# Requests come in bursts, at the times that a file gives. What finds the queue full is dropped.
format: 1
duration_ms: 20

devices:
  npu: {config: 4000}

models:
  classifier:
    blob: ../../traces/tiny-cnn.4000.blob
    requests: 2
    queue: 3
    arrivals: file
    arrivals_file: bursts.csv
    deadline_us: 800
