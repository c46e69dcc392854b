// The multiply-accumulate loops of vector_kernels.cpp, which includes this once for each instruction set.

/// Works on squares of four by four words.
template <typename Operand>
void transpose(const Operand* rows, int pitch_words, int words, Operand* panel) {
    const hn::Full128<Operand> d;
    const hn::Full128<std::uint32_t> d32;
    const hn::Full128<std::uint64_t> d64;
    const std::size_t pitch = pitch_words * operands_per_word<Operand>;
    constexpr std::size_t panel_pitch = panel_channels * operands_per_word<Operand>;
    for (int word = 0; word < words; word += 4) {
        for (int row = 0; row < channel_step; row += 4) {
            const Operand* from = rows + row * pitch + word * operands_per_word<Operand>;
            Operand* to = panel + word * panel_pitch + row * operands_per_word<Operand>;
            const auto a = BitCast(d32, LoadU(d, from)), b = BitCast(d32, LoadU(d, from + pitch));
            const auto c = BitCast(d32, LoadU(d, from + 2 * pitch));
            const auto e = BitCast(d32, LoadU(d, from + 3 * pitch));
            const auto low_ab = ZipLower(d64, a, b), high_ab = ZipUpper(d64, a, b);
            const auto low_ce = ZipLower(d64, c, e), high_ce = ZipUpper(d64, c, e);
            StoreU(BitCast(d, InterleaveLower(d64, low_ab, low_ce)), d, to);
            StoreU(BitCast(d, InterleaveUpper(d64, low_ab, low_ce)), d, to + panel_pitch);
            StoreU(BitCast(d, InterleaveLower(d64, high_ab, high_ce)), d, to + 2 * panel_pitch);
            StoreU(BitCast(d, InterleaveUpper(d64, high_ab, high_ce)), d, to + 3 * panel_pitch);
        }
    }
}

HWY_INLINE auto load_codes(const std::uint8_t* from, ByteCoding coding) {
    const hn::ScalableTag<std::int16_t> d;
    const auto codes = PromoteTo(d, LoadU(hn::Rebind<std::uint8_t, decltype(d)>(), from));
    return (codes ^ Set(d, coding.flip)) - Set(d, coding.zero_point);
}

/// One of the three steps that transpose the squares of eight by eight 16-bit words in eight vectors.
template <typename V>
HWY_INLINE void interleave_halves(V (&rows)[8]) {
    const hn::DFromV<V> d;
    V mixed[8];
    HWY_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
        mixed[2 * i] = InterleaveLower(d, rows[i], rows[i + 4]);
        mixed[2 * i + 1] = InterleaveUpper(d, rows[i], rows[i + 4]);
    }
    HWY_UNROLL(8)
    for (int i = 0; i < 8; ++i) rows[i] = mixed[i];
}

template <typename D, typename Stored>
HWY_INLINE hn::Vec<D> load_as(D d, const Stored* from) {
    if constexpr (std::is_same_v<Stored, hn::TFromD<D>>) {
        return LoadU(d, from);
    } else if constexpr (sizeof(Stored) == sizeof(hn::TFromD<D>)) {
        return ConvertTo(d, LoadU(hn::Rebind<Stored, D>(), from));
    } else {
        return PromoteTo(d, LoadU(hn::Rebind<Stored, D>(), from));
    }
}

/// The operand of the code in each lane's lowest bits.
template <typename Operand, typename Codes>
HWY_INLINE auto operands_of(Codes codes, const StoredCoding<Operand>& coding) {
    const hn::ScalableTag<SumOf<Operand>> d;
    const hn::DFromV<Codes> di;
    codes = codes & Set(di, (1 << coding.operand_bits) - 1);
    if constexpr (std::is_same_v<Operand, float>) {
        if (coding.operand_bits == 8)
            return ConvertTo(d, (codes ^ Set(di, coding.bytes.flip)) - Set(di, coding.bytes.zero_point));
    }
    const auto lanes = IndicesFromVec(d, codes & Set(di, Lanes(d) - 1));
    auto operands = TableLookupLanes(load_as(d, coding.narrow_values), lanes);
    for (int first = Lanes(d); first < 16; first += Lanes(d)) {
        operands = IfThenElse(RebindMask(d, codes < Set(di, first)), operands,
                              TableLookupLanes(load_as(d, coding.narrow_values + first), lanes));
    }
    return operands;
}

/// Makes several words of a panel from 16 bits of each of `channel_step` channels.
template <typename Operand>
HWY_INLINE void unpack_column(const std::uint8_t* column, int words, const StoredCoding<Operand>& coding,
                              Operand* panel) {
    const hn::ScalableTag<std::int32_t> d;
    const hn::Rebind<std::uint16_t, decltype(d)> halves;
    const hn::ScalableTag<Operand> operands;
    constexpr int per_word = operands_per_word<Operand>;
    for (int channel = 0; channel < channel_step; channel += Lanes(d)) {
        const auto stored = LoadU(hn::Repartition<std::uint8_t, decltype(halves)>(), column + 2 * channel);
        auto codes = PromoteTo(d, BitCast(halves, stored));
        for (int word = 0; word < words; ++word) {
            auto whole = operands_of(codes, coding);
            if constexpr (per_word == 2) {
                const auto second = operands_of(ShiftRightSame(codes, coding.operand_bits), coding);
                whole = (whole & Set(d, 0xFFFF)) | hn::ShiftLeft<16>(second);
            }
            StoreU(BitCast(operands, whole), operands, panel + (word * panel_channels + channel) * per_word);
            codes = ShiftRightSame(codes, per_word * coding.operand_bits);
        }
    }
}

template <typename Operand>
void transpose_stored(const std::uint8_t* rows, int pitch_bytes, int words, StoredCoding<Operand> coding,
                      Operand* panel) {
    const hn::Full128<std::uint8_t> eight_columns;
    const hn::CappedTag<std::uint8_t, 2 * channel_step> bytes;
    const hn::Repartition<std::uint16_t, decltype(bytes)> stored;
    const hn::ScalableTag<Operand> d;
    constexpr int per_word = operands_per_word<Operand>;
    const std::size_t pitch = pitch_bytes;
    const int column_words = 16 / (per_word * coding.operand_bits);
    for (int word = 0; word < words; word += 8 * column_words, rows += 16) {
        alignas(64) std::uint8_t columns[8][2 * channel_step];
        for (int row = 0; row < channel_step; row += Lanes(stored)) {
            hn::Vec<decltype(stored)> squares[8];
            HWY_UNROLL(8)
            for (int i = 0; i < 8; ++i) {
                const std::uint8_t* from = rows + (row + i) * pitch;
#if HWY_ARCH_X86
                const auto upper = LoadU(eight_columns, from + 8 * pitch);
                squares[i] = BitCast(stored, Combine(bytes, upper, LoadU(eight_columns, from)));
#else
                squares[i] = BitCast(stored, LoadU(eight_columns, from));
#endif
            }
            interleave_halves(squares);
            interleave_halves(squares);
            interleave_halves(squares);
            HWY_UNROLL(8)
            for (int i = 0; i < 8; ++i) Store(BitCast(bytes, squares[i]), bytes, &columns[i][2 * row]);
        }
        if (column_words > 1) {
            for (int i = 0, first = word; i < 8 && first < words; ++i, first += column_words)
                unpack_column(columns[i], std::min(column_words, words - first), coding,
                              panel + first * panel_channels * per_word);
            continue;
        }
        HWY_UNROLL(8)
        for (int i = 0; i < 8; ++i) {
            HWY_UNROLL(4)
            for (int channel = 0; channel < channel_step; channel += Lanes(d) / per_word) {
                Operand* to = panel + ((word + i) * panel_channels + channel) * per_word;
                if constexpr (std::is_same_v<Operand, float>) {
                    StoreU(load_f16(d, &columns[i][2 * channel]), d, to);
                } else {
                    StoreU(load_codes(&columns[i][2 * channel], coding.bytes), d, to);
                }
            }
        }
    }
}

/// A product of two 16-bit floats is exact in fp32, so fusing it with the sum changes nothing.
template <bool skips_zero_weights, typename Inputs, typename Weights>
HWY_INLINE Inputs add_products(Inputs sums, Inputs inputs, Weights weights) {
    const hn::DFromV<Inputs> d;
    if constexpr (!std::is_same_v<Inputs, Weights>) {
        auto odd = Zero(d);
        const auto even =
            ReorderWidenMulAccumulate(d, BitCast(hn::DFromV<Weights>(), inputs), weights, sums, odd);
        return RearrangeToOddPlusEven(even, odd);
    } else if constexpr (skips_zero_weights) {
        return IfThenElse(weights == Zero(d), sums, MulAdd(inputs, weights, sums));
    } else {
        return MulAdd(inputs, weights, sums);
    }
}

template <typename Operand, int pixels, bool skips_zero_weights = false>
void convolve_two_vectors(const ConvolutionBlock<Operand>& block, const Operand* const* windows,
                          const Operand* panel, SumOf<Operand>* sums) {
    const hn::ScalableTag<Operand> operands;
    const hn::ScalableTag<SumOf<Operand>> d;
    hn::Vec<decltype(d)> left[pixels], right[pixels];
    HWY_UNROLL(block_pixels)
    for (int pixel = 0; pixel < pixels; ++pixel) {
        left[pixel] = block.continues_sums ? LoadU(d, sums + pixel * panel_channels) : Zero(d);
        right[pixel] = block.continues_sums ? LoadU(d, sums + pixel * panel_channels + Lanes(d)) : Zero(d);
    }

    for (const WordRun& run : block.runs) {
        const Operand* weights = panel + run.first_word * panel_channels * operands_per_word<Operand>;
        const std::size_t end = run.offset + run.words * operands_per_word<Operand>;
        HWY_UNROLL(2)
        for (std::size_t at = run.offset; at < end; at += operands_per_word<Operand>) {
            const auto left_weights = LoadU(operands, weights);
            const auto right_weights = LoadU(operands, weights + Lanes(operands));
            weights += panel_channels * operands_per_word<Operand>;
            HWY_UNROLL(block_pixels)
            for (int pixel = 0; pixel < pixels; ++pixel) {
                SumOf<Operand> word = 0;
                std::memcpy(&word, windows[pixel] + at, sizeof word);
                left[pixel] = add_products<skips_zero_weights>(left[pixel], Set(d, word), left_weights);
                right[pixel] = add_products<skips_zero_weights>(right[pixel], Set(d, word), right_weights);
            }
        }
    }
    HWY_UNROLL(block_pixels)
    for (int pixel = 0; pixel < pixels; ++pixel) {
        StoreU(left[pixel], d, sums + pixel * panel_channels);
        StoreU(right[pixel], d, sums + pixel * panel_channels + Lanes(d));
    }
}

/// Fewer than four pixels take as long as four, for which each sum waits on the one before.
template <typename Operand>
void convolve(const ConvolutionBlock<Operand>& block, SumOf<Operand>* sums) {
    constexpr std::array by_pixels{convolve_two_vectors<Operand, 4>, convolve_two_vectors<Operand, 5>,
                                   convolve_two_vectors<Operand, block_pixels>};
    const int step = 2 * Lanes(hn::ScalableTag<SumOf<Operand>>());
    for (int first = 0, pixels = 0; first < block.pixels; first += pixels) {
        const int left = block.pixels - first;
        pixels = block.skips_zero_weights ? 4 : std::max((left - 1) / ((left - 1) / block_pixels + 1) + 1, 4);
        const auto kernel = block.skips_zero_weights
                                ? convolve_two_vectors<Operand, 4, std::is_same_v<Operand, float>>
                                : by_pixels[pixels - 4];
        for (int channel = 0; channel < block.channels; channel += step)
            kernel(block, block.windows + first, block.panel + channel * operands_per_word<Operand>,
                   sums + first * panel_channels + channel);
    }
}

template <typename Operand>
void channelwise(const ChannelwiseRow<Operand>& row, SumOf<Operand>* sums) {
    const hn::ScalableTag<SumOf<Operand>> d;
    for (int pixel = 0; pixel < row.pixels; ++pixel) {
        for (int channel = 0; channel < row.channels; channel += Lanes(d), sums += Lanes(d)) {
            const Operand* window = row.first_window + pixel * row.window_step + channel;
            auto sum = Zero(d);
            if (row.weights == nullptr) {
                sum = load_as(d, window);
                for (const std::size_t tap : row.taps.subspan(1)) {
                    const auto value = load_as(d, window + tap);
                    sum = IfThenElse(value > sum, value, sum);
                }
            } else if (row.multiplies) {
                sum = (load_as(d, window + row.taps[0]) * LoadU(d, row.weights + channel)) *
                      (load_as(d, window + row.taps[1]) * LoadU(d, row.weights + row.channels + channel));
            } else {
                const SumOf<Operand>* weights = row.weights + channel;
                for (const std::size_t tap : row.taps) {
                    sum = sum + load_as(d, window + tap) * LoadU(d, weights);
                    weights += row.channels;
                }
            }
            StoreU(sum, d, sums);
        }
    }
}
