// A fixture for tests of `warptune tune`. Built with WARPTUNE_ON_GPU, the same tests use a real GPU.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/command.hpp"

namespace warptune::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;

#ifdef WARPTUNE_ON_GPU
inline constexpr bool on_gpu = true;
#else
inline constexpr bool on_gpu = false;
#endif

class TuningTest : public CommandTest {
protected:
    void SetUp() override {
        if (!on_gpu) return;
        use_real_driver();
        static const bool has_gpu = !json({"devices"}).empty();
        if (!has_gpu) GTEST_SKIP() << "no GPU";
    }

    // Writes p.toml, for the kernel `k` in k.cu.
    void write_problem(std::string_view source, std::string_view rest) const {
        scratch.write("k.cu", source);
        scratch.write("p.toml", fmt::format("source = \"k.cu\"\nkernel = \"k\"\nrewrite = false\n{}", rest));
    }

    // `out[i] = 2 * in[i]` on `n` floats, with `statement` before it and MODE from 0 to `modes` - 1.
    void write_doubling(std::string_view statement, int modes) const {
        write_problem(fmt::format(R"(
__global__ void k(float* in, float* out, int n) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    {}
    out[i] = 2 * in[i];
}})",
                                  statement),
                      fmt::format(R"toml(
sizes = {{ n = 1000 }}
params = {{ MODE = "range({})" }}
launch = {{ grid = ["ceil_div(n, 128)"], block = [128] }}
[args]
in = {{ shape = ["n"], fill = "uniform(1, 2)" }}
out = {{ shape = ["n"] }}
n = "n"
)toml",
                                  modes));
    }

    nlohmann::json tune(const Words& more = {}) const {
        Words words{"tune", "p.toml"};
        words.insert(words.end(), more.begin(), more.end());
        return json(words);
    }

    // "mismatch: out[3] is ...", or "ok", for the variant with that MODE.
    static std::string fate(const nlohmann::json& result, int mode) {
        for (const nlohmann::json& failure : result["failures"])
            if (failure["config"]["MODE"] == mode)
                return failure["status"].get<std::string>() + ": " + failure["detail"].get<std::string>();
        return "ok";
    }

    static int failures(const nlohmann::json& result) { return static_cast<int>(result["failures"].size()); }

    // Exports the winner, builds it with nvcc and the long options in its heading, and on a GPU runs its
    // self-test.
    std::string check_export(const std::string& name, const Words& more = {}) const {
        Words words{"export", name, "-o", "tuned.cu"};
        words.insert(words.end(), more.begin(), more.end());
        const Finished exported = run(words);
        EXPECT_EQ(exported.status, 0) << exported.err;
        const std::string arch = "-arch=" + json({"devices"})[0]["arch"].get<std::string>();
        std::string text = read_bytes(scratch / "tuned.cu");
        Words options{arch,      "-DWARPTUNE_SELFTEST", on_gpu ? "--link" : "--compile", "tuned.cu", "-o",
                      "selftest"};
        std::istringstream command(text.substr(text.find("//     nvcc ")));
        for (std::string word; command >> word && word != "-c";)
            if (word.starts_with("--")) options.push_back(word);
        const Finished built = run_program(built_file("WARPTUNE_TESTED_NVCC", WARPTUNE_NVCC), options);
        EXPECT_EQ(built.status, 0) << built.out << built.err;
        if (on_gpu) {
            const Finished tested = run_program("./selftest", {"--no-timing"});
            EXPECT_EQ(tested.status, 0) << tested.out << tested.err;
        }
        return text;
    }
};

}  // namespace warptune::testing
