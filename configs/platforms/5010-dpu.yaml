format: 1

dpu:
  clock_mhz: 2100  # published: the compiler
  int8_macs: 4096  # published
  accumulators: 32  # published: NTHW times NTK
  first_layer_tap_cycles: 1  # assumed
  sparsity_imbalance: 0.39  # assumed as 4000
  padding_column_saving: 0.879  # fitted
  padding_row_saving: 0.546  # fitted
  fill_cycles: 119  # fitted
  exposed_drain_share: 0.861  # fitted
  variant_overlap_share: 0  # assumed as 4000
  ports:
    read_count: 8  # published
    write_count: 4  # published for 5020
    width_bytes: 32  # published
    transfers_per_cycle: 0.5714  # published: PLL dividers 2 and 3.5
  read:
    major_share: 0.874  # fitted
    even_share: 0.646  # fitted
    minor_share: 0.499  # fitted
    elementwise_share: 0.86  # fitted
    block_setup_cycles: 23.1  # fitted
    word_latency_cycles: 48.2  # fitted
    tap_latency_cycles: 11.3  # fitted
    window_reuse_channels: 64  # measured: the widest depthwise variant
    window_reuse_share: 0.576  # fitted
    max_pool_slowdown: 1  # measured: as depthwise
    bank_period_bytes: 1024  # published: the period of swizzling
    unswizzled_slowdown: 1  # measured: no row is swizzled, and pixel size has no effect
    strided_slowdown: 1.037  # fitted
    split_input_slowdown: 1  # unused
    remote_word_cycles: 0  # unused
  write:
    width_first_elements_per_cycle: 4.5  # assumed as 4000
    height_first_elements_per_cycle: 14  # assumed as 4000
    remote_word_cycles: 0.683  # fitted
    remote_group_cycles: 0.306  # fitted

ppe:
  elements_per_cycle: 32  # published, and measured
  float_elements_per_cycle: 32  # published, and measured
  per_channel_float_elements_per_cycle: 32  # published, and measured
