# A video pipeline whose stages overlap. Each has its threads and a bounded queue in front of it, so the slowest
# holds up those before it. The host's times are examples: measure your own.
# Try --set models.video.decode.threads=3, after which another stage is the slowest.
format: 1
duration_ms: 200
warm_up_ms: 20
host_cores: 6

devices:
  npu: {config: 4000}

models:
  video:
    arrivals: closed  # a file, read as fast as the pipeline takes it
    in_flight: 12
    stages:
      - {name: decode, time_us: 900, threads: 2, queue: 2}
      - {name: pre-process, time_us: 350, queue: 2}
      - {name: transfer in, transfer: inputs, gb_s: 4, queue: 2}
      - {name: execute, blob: ../../traces/residual-int8.4000.blob, requests: 2, queue: 2}
      - {name: transfer out, transfer: outputs, gb_s: 4, queue: 2}
      - {name: post-process, time_us: 150, queue: 2}
