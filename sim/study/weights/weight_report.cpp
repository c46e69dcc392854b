#include "sim/study/weights/weight_report.h"

namespace vpu {

WeightReport measure_weights(const NetworkWeights& network) {
    WeightReport report{network.path, network.platform, {}, {}, network.notices};
    report.total.name = "Total";
    double zero_bytes = 0;
    double counted_bytes = 0;
    for (const LayerWeights& layer : network.layers) {
        WeightSizes sizes{layer.name, layer.type, layer.element, 0, layer.count.sparsity()};
        for (const WeightBuffer& buffer : layer.buffers) {
            const std::vector<std::uint8_t> bytes = buffer.read();
            sizes.bytes += bytes.size();
            for (std::size_t i = 0; i < weight_codecs.size(); ++i) {
                const std::size_t size =
                    compress(weight_codecs.at(i), bytes, layer.mode(network.platform)).size();
                sizes.compressed_bytes.at(i) += size;
                report.total.compressed_bytes.at(i) += size;
            }
        }
        report.total.bytes += sizes.bytes;
        if (sizes.sparsity) {
            zero_bytes += *sizes.sparsity * static_cast<double>(sizes.bytes);
            counted_bytes += static_cast<double>(sizes.bytes);
        }
        report.layers.push_back(std::move(sizes));
    }
    if (counted_bytes > 0) report.total.sparsity = zero_bytes / counted_bytes;
    return report;
}

}  // namespace vpu
