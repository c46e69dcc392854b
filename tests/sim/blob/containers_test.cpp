#include <catch2/catch.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "container_writers.h"
#include "image_writer.h"

namespace vpu::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

class ScratchFolder {
public:
    ScratchFolder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() { std::filesystem::remove_all(path_); }

    [[nodiscard]] const std::string& path() const { return path_; }

    std::string write(const std::string& name, const std::string& content) {
        const std::filesystem::path file = std::filesystem::path(path_) / name;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file, std::ios::binary) << content;
        return file;
    }

private:
    std::string path_ = std::filesystem::temp_directory_path() / "vpu-sim-XXXXXX";
};

std::string two_blob_binary() { return context_binary({{"a", export_named("A")}, {"b", export_named("B")}}); }

std::vector<std::string> one_of_each_container() {
    TestImage image{.more_sections = {profiling_section()}};
    image.relocate(0, 0, TestImage::weights_symbol, 0);
    const std::string exported = Export{}.of(image.bytes());
    return {image.bytes(),
            model_cache(exported, 256),
            onnx_model({{"a", context_binary({{"a", exported}})}}),
            litert_model({litert_prefix(2) + exported}),
            global_graph(1, {exported}),
            global_graph(2, {exported})};
}

}  // namespace

TEST_CASE("containers are told apart by content") {
    const std::string elf = TestImage{}.bytes();
    const std::string exported = Export{}.of(elf);
    CHECK(load(elf + std::string(100, '\0')).container == "raw ELF");
    CHECK(load(elf + std::string(100, '\0') + std::string(80, 'e')).container == "driver cache entry");
    CHECK(load(exported).container == "OpenVINO export");
    CHECK(load(model_cache(exported, 0)).container == "OpenVINO export in OpenVINO model cache");
    CHECK(load(model_cache(exported, 4096)).container == "OpenVINO export in OpenVINO model cache");
    CHECK(load(model_cache(elf, 0)).container == "raw ELF in OpenVINO model cache");
    CHECK(load(context_binary({{"a", exported}})).container ==
          "OpenVINO export in ONNX Runtime context binary");
    CHECK(load(onnx_model({{"a", exported}})).container == "OpenVINO export in ONNX Runtime EPContext model");
    CHECK(load(litert_model({exported})).container == "OpenVINO export in LiteRT model");
    CHECK(load(litert_model({litert_prefix(2) + exported})).container ==
          "OpenVINO export in LiteRT bytecode in LiteRT model");
}

TEST_CASE("every minor version of an export loads, padded or not") {
    const Export format{.minor = GENERATE(range<std::uint16_t>(0, 9)), .padding_bytes = GENERATE(0U, 4000U)};
    const Blob blob = load(format.of(TestImage{}.bytes()));
    const std::map<std::string, std::string> versions(blob.versions.begin(), blob.versions.end());
    CHECK(versions.at("OpenVINO") == "2026.5.1");
    CHECK(versions.contains("compiler") == (format.minor >= 4));
    CHECK(blob.notices.size() == (format.minor > 7 ? 1 : 0));
}

TEST_CASE("a weightless export gives its main schedule and says so") {
    const Export format{
        .init_schedules = {TestImage{.network = "first", .code = std::string(9000, 'c')}.bytes(),
                           TestImage{.network = "second"}.bytes()}};
    const Blob blob = load(format.of(TestImage{.network = "main"}.bytes()));
    CHECK(blob.network == "main");
    CHECK_THAT(blob.notices.at(0), Contains("weightless"));
    std::vector<std::string> inits;
    for (const Bytes init : blob.init_schedules) inits.push_back(load({init.begin(), init.end()}).network);
    CHECK(inits == std::vector<std::string>{"first", "second"});
}

TEST_CASE("an input to which OVGLOBAL gives shared weights becomes a constant") {
    const std::uint16_t version = GENERATE(1, 2);
    const std::string weights = std::string(47, 'w') + "!";
    const Address address = load(export_named("A")).inputs.at(0).address;
    const Blob blob = load(global_graph(version, {export_named("A")}, "image", weights));
    CHECK(blob.inputs.empty());
    CHECK(blob.ddr.find(address, 48)->constant);
    CHECK(std::ranges::equal(blob.ddr.read(address, 48, "the input"), weights));
    CHECK_THAT(refusal(global_graph(version, {export_named("A")}, "image", "few")),
               Contains("3 bytes of weights do not fit the input 'image'"));
}

TEST_CASE("a batch that the plugin splits is reported") {
    const std::string elf = TestImage{}.bytes();
    CHECK(load(Export{.batch = 0}.of(elf)).batch == 1);
    CHECK(load(Export{.batch = 4}.of(elf)).batch == 4);
    CHECK_THAT(load(Export{.batch = -1}.of(elf)).notices.at(0), Contains("dynamic"));
    CHECK_THAT(refusal(Export{.batch = 1LL << 40}.of(elf)), Contains("batch of 1099511627776"));
}

TEST_CASE("several blobs are listed, and one can be chosen") {
    const std::string a = export_named("A");
    const std::string b = export_named("B");
    const std::string file =
        GENERATE_COPY(two_blob_binary(), onnx_model({{"a", a}, {"b", b}}),
                      onnx_model({{"a", ""}, {"b", two_blob_binary()}}), global_graph(1, {a, b}),
                      litert_model({global_graph(2, {a, b}), global_graph(2, {a, b})}), litert_model({a, b}),
                      litert_model({}) + a + "gap" + b);
    CHECK_THAT(refusal(file),
               Contains("2 blobs (0: '") && Contains(fmt::format("', {} bytes); pass --blob N", b.size())));
    CHECK(load(file, 0).network == "A");
    CHECK(load(file, 1).network == "B");
    CHECK_THAT(refusal(file, 2), Contains("there is no blob 2"));
    CHECK_THAT(refusal(file, -1), Contains("there is no blob -1"));
}

TEST_CASE("a lone blob is blob 0") {
    CHECK(load(export_named("A"), 0).network == "A");
    CHECK_THAT(refusal(export_named("A"), 1), Contains("only blob 0"));
}

TEST_CASE("an EPContext node finds its file beside the model") {
    ScratchFolder folder;
    folder.write("model/one.blob", export_named("one"));
    folder.write("model/parts/shared.bin", two_blob_binary());
    folder.write("model/ir.xml", "<?xml version=\"1.0\"?>\n<net name=\"n\"/>");
    folder.write("outside.blob", export_named("outside"));
    const auto network = [&](const std::string& partition, const std::string& file) {
        return load_blob(folder.write("model/m.onnx", onnx_model({{partition, file, false}}))).network;
    };
    CHECK(network("a", "one.blob") == "one");
    CHECK(network("a", "C:\\models\\one.blob") == "one");
    CHECK(network("b", "parts\\shared.bin") == "B");
    CHECK_THROWS_WITH(network("c", "parts/shared.bin"), Contains("'c'") && Contains("no blob of that name"));
    CHECK_THROWS_WITH(network("a", "ir.xml"), Contains("ir.xml") && Contains("OpenVINO IR"));
    CHECK_THROWS_WITH(network("a", "../outside.blob"), Contains("outside.blob") && Contains("no such file"));
    CHECK_THAT(refusal(onnx_model({{"a", "one.blob", false}})), Contains("cannot refer to a file"));
}

TEST_CASE("a path that is no file is refused") {
    ScratchFolder folder;
    const std::string empty = folder.write("empty", "");
    CHECK_THROWS_WITH(load_blob(empty), empty + ": the file is empty");
    CHECK_THROWS_WITH(load_blob(empty + "2"), empty + "2: there is no such file");
    CHECK_THROWS_WITH(load_blob(folder.path()), folder.path() + ": this is a directory, not a file");
}

TEST_CASE("foreign and unreadable files are refused by name") {
    const std::string elf = TestImage{}.bytes();
    CHECK_THAT(refusal("hello"), StartsWith("file: this is not an NPU blob") && Contains("68 65 6c 6c 6f"));
    CHECK_THAT(refusal(std::string(elf).replace(18, 1, 1, EM_X86_64)), Contains("x86-64"));
    CHECK_THAT(refusal(onnx_model({{.op_type = "Conv"}})), Contains("ONNX model with no EPContext"));
    CHECK_THAT(refusal(onnx_model({{"a", "data", true, "QNN"}})), Contains("compiled by QNN"));
    CHECK_THAT(refusal(litert_model({})), Contains("LiteRT model with no compiled partition"));
    CHECK_THAT(refusal(litert_model({litert_prefix(1) + "data"})), Contains("for the GPU"));
    CHECK_THAT(refusal(model_cache("\x13\x37npuw", 0)), Contains("NPUW model has no blob for the NPU"));
    CHECK_THAT(refusal(litert_model({global_graph(2, {"NPUWORC"})})), Contains("NPUW's header"));
    CHECK_THAT(refusal(global_graph(2, {"data"}, "none", "weights", 1)), Contains("for the GPU"));
    CHECK_THAT(refusal(global_graph(3, {elf})), Contains("OVGLOBAL container has version 3"));
    CHECK_THAT(refusal(global_graph(1, {})), Contains("holds no partition"));
    CHECK_THAT(refusal(model_cache("data", 0)), Contains("another device"));
    CHECK_THAT(refusal(Export{.encrypted = true}.of("data")), Contains("marks the blob as encrypted"));
    CHECK_THAT(refusal(Export{.minor = 3}.of("data")), Contains("encrypted or corrupt"));
    CHECK_THAT(refusal(Export{.payload_type = 1}.of("data")), Contains("LLVM"));
    CHECK_THAT(refusal(Export{.major = 3}.of(elf)), Contains("metadata version 3.7"));
}

TEST_CASE("nesting has a limit") {
    std::string file = export_named("A");
    for (int depth = 0; depth < 20; ++depth) file = model_cache(file, 0);
    CHECK_THAT(refusal(file), Contains("nested more than 8 deep"));
}

TEST_CASE("a file that is cut short is refused as truncated") {
    for (const std::string& file : one_of_each_container()) {
        for (const std::size_t size :
             {std::size_t{100}, std::size_t{600}, file.size() / 2, file.size() - 1}) {
            CAPTURE(file.substr(0, 8), size);
            CHECK_THAT(refusal(file.substr(0, size)), StartsWith("file: ") && Contains("truncated"));
        }
    }
}

TEST_CASE("a damaged file loads or is refused in one line") {
    std::mt19937 random(1);  // NOLINT: the same damage in every run
    int refused = 0;
    for (const std::string& file : one_of_each_container()) {
        for (int round = 0; round < 500; ++round) {
            // The middle is mostly the padding of names, so aim at both ends.
            const std::size_t distance = random() % 2048;
            std::string damaged = file;
            damaged[round % 2 == 0 ? distance : file.size() - 1 - distance] = static_cast<char>(random());
            const std::string message = refusal(damaged);
            refused += message.starts_with("file: ") ? 1 : 0;
            REQUIRE_THAT(message, !Contains("\n"));
        }
    }
    CHECK(refused > 100);
}

}  // namespace vpu::test
