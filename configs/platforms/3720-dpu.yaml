format: 1

dpu:
  clock_mhz: 1400  # published: 11468.8 int8 GOPS over two tiles
  int8_macs: 2048  # published
  accumulators: 64  # published: NTHW times NTK
  first_layer_tap_cycles: 1.4  # from VPUNN, as a second reference
  sparsity_imbalance: 0.278  # fitted
  padding_column_saving: 0.879  # as 5010, where it is fitted
  padding_row_saving: 0.588  # fitted
  fill_cycles: 140  # fitted
  exposed_drain_share: 1  # fitted
  variant_overlap_share: 1  # derived from the profiled inferences
  ports:
    read_count: 8  # published
    write_count: 4  # assumed as 5020
    width_bytes: 16  # published
    transfers_per_cycle: 0.75  # published: PLL dividers 1.5 and 2
  read:
    major_share: 0.979  # fitted
    even_share: 0.62  # fitted
    minor_share: 0.376  # fitted
    elementwise_share: 1  # fitted
    block_setup_cycles: 23.7  # fitted
    word_latency_cycles: 28.2  # fitted
    tap_latency_cycles: 14.9  # fitted
    window_reuse_channels: 0  # measured: no reuse
    window_reuse_share: 1  # unused
    max_pool_slowdown: 1.685  # fitted, to a pool whose input is split
    bank_period_bytes: 512  # published: the period of swizzling
    unswizzled_slowdown: 1.25  # assumed
    strided_slowdown: 1.104  # fitted
    split_input_slowdown: 1.08  # from VPUNN, as a second reference
    remote_word_cycles: 5  # derived from the profiled inferences
  write:
    width_first_elements_per_cycle: 4.3  # derived from the profiled inferences
    height_first_elements_per_cycle: 11.8  # fitted
    remote_word_cycles: 1.45  # from VPUNN, as a second reference
    remote_group_cycles: 0  # assumed

ppe:
  elements_per_cycle: 64  # published
  float_elements_per_cycle: 15  # derived from the profiled inferences
  per_channel_float_elements_per_cycle: 12  # derived from the profiled inferences
