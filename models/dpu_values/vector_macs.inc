// The multiply-accumulate loops of vector_kernels.cpp, which includes this once for each instruction set.

template <typename Operand>
constexpr int operands_per_word = 4 / sizeof(Operand);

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

template <typename Operand, bool skips_zero_weights>
void convolve_two_vectors(const ConvolutionBlock<Operand>& block, const Operand* weights,
                          SumOf<Operand>* sums) {
    const hn::ScalableTag<Operand> operands;
    const hn::ScalableTag<SumOf<Operand>> d;
    hn::Vec<decltype(d)> left[block_pixels], right[block_pixels];
    HWY_UNROLL(block_pixels)
    for (int pixel = 0; pixel < block_pixels; ++pixel) left[pixel] = right[pixel] = Zero(d);

    for (int row = 0; row < block.rows; ++row) {
        const std::size_t end = row * block.row_pitch + block.row_words * operands_per_word<Operand>;
        for (std::size_t at = row * block.row_pitch; at < end; at += operands_per_word<Operand>) {
            const auto left_weights = LoadU(operands, weights);
            const auto right_weights = LoadU(operands, weights + Lanes(operands));
            weights += panel_channels * operands_per_word<Operand>;
            HWY_UNROLL(block_pixels)
            for (int pixel = 0; pixel < block_pixels; ++pixel) {
                SumOf<Operand> word = 0;
                std::memcpy(&word, block.windows[pixel] + at, sizeof word);
                left[pixel] = add_products<skips_zero_weights>(left[pixel], Set(d, word), left_weights);
                right[pixel] = add_products<skips_zero_weights>(right[pixel], Set(d, word), right_weights);
            }
        }
    }
    HWY_UNROLL(block_pixels)
    for (int pixel = 0; pixel < block_pixels; ++pixel) {
        StoreU(left[pixel], d, sums + pixel * panel_channels);
        StoreU(right[pixel], d, sums + pixel * panel_channels + Lanes(d));
    }
}

template <typename Operand>
void convolve(const ConvolutionBlock<Operand>& block, SumOf<Operand>* sums) {
    const int step = 2 * Lanes(hn::ScalableTag<SumOf<Operand>>());
    for (int channel = 0; channel < block.channels; channel += step) {
        const Operand* weights = block.panel + channel * operands_per_word<Operand>;
        if (block.skips_zero_weights) {
            convolve_two_vectors<Operand, std::is_same_v<Operand, float>>(block, weights, sums + channel);
        } else {
            convolve_two_vectors<Operand, false>(block, weights, sums + channel);
        }
    }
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
