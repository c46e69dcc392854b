# One host feeds its own NPU and two cards. Each request goes to the device with the least work. A card has its own
# DDR, so inputs and outputs cross its link.
# Try --set host_cores=1 --set host.framework.submit_us=100, after which the host cannot keep up.
format: 1
duration_ms: 100
warm_up_ms: 5
host_cores: 4

devices:
  built-in: {config: 4000}
  card 1: {config: 4000, ddr: own, link_gb_s: 2, memory_mib: 512}
  card 2: {config: 4000, ddr: own, link_gb_s: 0.25, memory_mib: 512}

models:
  detector:
    blob: ../../traces/residual-int8.4000.blob  # without 'pes', it may run on any
    in_flight: 9
