format: 1

dpu:
  clock_mhz: 1400  # published: 11468.8 int8 GOPS over two tiles
  int8_macs: 2048  # published
  accumulators: 64  # published: NTHW times NTK
  first_layer_tap_cycles: 1.4  # from VPUNN, as a second reference
  sparsity_imbalance: 0.3  # fitted
  padding_column_saving: 0.77  # as 5010, where it is fitted
  padding_row_saving: 0.65  # fitted
  fill_cycles: 130  # fitted
  exposed_drain_share: 1  # derived from the profiled inferences
  variant_overlap_share: 1  # derived from the profiled inferences
  ports:
    read_count: 8  # published
    write_count: 4  # assumed as 5020
    width_bytes: 16  # published
    transfers_per_cycle: 0.75  # published: PLL dividers 1.5 and 2
  read:
    major_share: 0.95  # fitted
    even_share: 0.5  # fitted
    minor_share: 0.38  # fitted
    elementwise_share: 0.95  # fitted
    block_setup_cycles: 25  # as 5010, where it is fitted
    elementwise_latency_cycles: 20  # fitted
    window_latency_cycles: 100  # as 5010, where it is fitted
    tap_latency_cycles: 10  # as 5010, where it is fitted
    window_reuse_channels: 0  # measured: no reuse
    window_reuse_share: 1  # unused
    max_pool_slowdown: 1.6  # fitted, to pools that all have split inputs
    bank_period_bytes: 512  # published: the period of swizzling
    unswizzled_slowdown: 1.25  # assumed
    strided_slowdown: 1.1  # fitted
    split_input_slowdown: 1.08  # from VPUNN, as a second reference
    remote_word_cycles: 3.3  # derived from the profiled inferences
  write:
    width_first_elements_per_cycle: 4.3  # derived from the profiled inferences
    height_first_elements_per_cycle: 12  # fitted
    remote_word_cycles: 1.33  # assumed: the write ports do twice the work
    remote_group_cycles: 0  # assumed

ppe:
  elements_per_cycle: 64  # published
  float_elements_per_cycle: 11  # derived from the profiled inferences
