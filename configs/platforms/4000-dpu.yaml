format: 1

dpu:
  clock_mhz: 1850  # published: the compiler and the profiled inferences
  int8_macs: 2048  # published
  accumulators: 64  # published: NTHW times NTK
  first_layer_tap_cycles: 1.6  # from VPUNN, as a second reference
  sparsity_imbalance: 0.39  # the least at which 13% sparsity gains nothing, as measured
  padding_column_saving: 0.879  # as 5010, where it is fitted
  padding_row_saving: 0.702  # fitted
  fill_cycles: 139  # fitted
  exposed_drain_share: 0.86  # fitted
  variant_overlap_share: 0  # derived from the profiled inferences, where variants do not overlap
  ports:
    read_count: 8  # published
    write_count: 4  # assumed as 5020
    width_bytes: 32  # published
    transfers_per_cycle: 0.5714  # published: PLL dividers 2 and 3.5
  read:
    major_share: 0.856  # fitted
    even_share: 0.601  # fitted
    minor_share: 0.593  # fitted
    elementwise_share: 0.86  # as 5010, where it is fitted
    block_setup_cycles: 25.5  # fitted
    word_latency_cycles: 32.9  # fitted
    tap_latency_cycles: 10.9  # fitted
    window_reuse_channels: 32  # measured: 64 channels gain nothing
    window_reuse_share: 0.586  # fitted
    max_pool_slowdown: 1  # measured: as depthwise
    bank_period_bytes: 1024  # published: the period of swizzling
    unswizzled_slowdown: 1.25  # assumed
    strided_slowdown: 1.004  # fitted
    split_input_slowdown: 1  # unused
    remote_word_cycles: 0  # unused
  write:
    width_first_elements_per_cycle: 4.5  # derived from the profiled inferences
    height_first_elements_per_cycle: 14  # from VPUNN, as a second reference
    remote_word_cycles: 1.27  # fitted
    remote_group_cycles: 0  # fitted

ppe:
  elements_per_cycle: 64  # published
  float_elements_per_cycle: 15  # derived from the profiled inferences
  per_channel_float_elements_per_cycle: 12  # derived from the profiled inferences
