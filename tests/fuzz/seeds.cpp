// Where each fuzz target starts: the repository's own files where it has some, and else a few valid inputs.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "db/json.hpp"
#include "tests/db/samples.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/ptx/nvrtc.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/problem/node.hpp"

namespace warptune::fuzz {
namespace {

Seeds contents_of(const std::vector<std::string>& extensions) {
    Seeds seeds;
    for (const std::filesystem::path& file : sample_files(extensions))
        seeds.push_back(testing::read_bytes(file));
    return seeds;
}

void collect_strings(const Node& node, std::set<std::string>& strings) {
    if (node.value.is_string()) strings.insert(node.value.as_string());
    for (const Node& child : node.children) collect_strings(child, strings);
}

std::string npy_file(char version, const std::string& header, std::size_t data_bytes) {
    std::string size_field(version == 1 ? 2 : 4, '\0');
    size_field[0] = static_cast<char>(header.size());
    return std::string("\x93NUMPY") + version + '\0' + size_field + header + std::string(data_bytes, '\0');
}

std::string seed_kernel(int kind) {
    return fmt::format("#define KIND {}\n{}", kind,
                       testing::read_bytes(testing::project_file("tests/fuzz/seed.cu")));
}

}  // namespace

std::vector<std::filesystem::path> sample_files(const std::vector<std::string>& extensions) {
    std::vector<std::filesystem::path> files;
    for (const char* folder :
         {"kernel_templates", "tests/cases", "tests/formats", "tests/kernels", "tests/source"})
        for (const auto& entry : std::filesystem::recursive_directory_iterator(testing::project_file(folder)))
            if (std::ranges::count(extensions, entry.path().extension().string()) > 0)
                files.push_back(entry.path());
    std::ranges::sort(files);
    return files;
}

Seeds expression_seeds() {
    std::set<std::string> strings{"[a * b for a in range(1, 9, 2) for b in l if a != b][-1] in (3, 21)",
                                  "max(abs(x), sqrt(n), log(n, 2)) ** -2 if not s == 'ldg' * 2 else ~n >> 1",
                                  "sum(list(l) + [0x1F, 0b1, 1e-3]) % len(s) // int('1') / float('inf')",
                                  "all([0 < n <= 8 or any(l)]) and round(x) ^ floor(pi) | ceil(x) & n << 2"};
    for (const std::filesystem::path& file : sample_files({".toml"}))
        collect_strings(read_toml(file), strings);
    return {strings.begin(), strings.end()};
}

Seeds toml_seeds() {
    return contents_of({".toml"});
}

Seeds t1_seeds() {
    return contents_of({".json"});
}

Seeds npy_seeds() {
    return {npy_file(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n", 24),
            npy_file(2, "{'descr': '<c8', 'fortran_order': True, 'shape': (1L,), }\n", 8),
            npy_file(3, "{'descr': [('key', '<i4'), ('', '|V4'), ('weight', '<f8')], 'shape': (), }\n", 16)};
}

Seeds space_seeds() {
    return {"BLOCK,LOAD,time_ms,status\n32,ldg,1.5,ok\n64,\"a \"\"b\"\"\",,fault\n",
            "A title\n# a comment\nx;on;time_us\n0,5;True;12,25\n1e3;false;nan\n",
            R"({"metadata": {"timeunit": "miliseconds"}, "results": [
{"configuration": {"a": 1, "b": [2]}, "invalidity": "correct", "times": {"runtimes": [1.5, 2]}},
{"configuration": {"a": 2.5, "b": "x"}, "measurements": [{"name": "time", "value": 3, "unit": "us"}]}]})"};
}

Seeds text_seeds() {
    using namespace std::string_literals;
    return {"\xEF\xBB\xBFn = '\xC2\xA0'\xC2\xA0\r\n\x1A", "d\xE9j\xE0\r\r\n\x80", "\xFF\xFEn\0\r\0\n\0"s,
            "\0\0\xFE\xFF\0\0\0n"s};
}

Seeds source_seeds() {
    return contents_of({".cu", ".cuh", ".h"});
}

Seeds ptx_seeds() {
    return {testing::compile(seed_kernel(0), "compute_80").ptx,
            testing::compile(seed_kernel(1), "compute_80").ptx,
            testing::compile(seed_kernel(2), "compute_80").ptx};
}

Seeds cubin_seeds() {
    return {testing::compile(seed_kernel(0), "sm_80").cubin};
}

Seeds unit_seeds() {
    return {"500ms", "1.5 min", "2.5GiB", "4096", "1e3k"};
}

Seeds plan_seeds() {
    return {json_text(testing::sample_winner(testing::sample_run().subject.sizes).plan)};
}

}  // namespace warptune::fuzz
