// A generator for a kernel that a test writes, with its variants by the names of their params.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/scratch.hpp"
#include "tuner/compile/nvrtc.hpp"
#include "tuner/generator/generator.hpp"
#include "tuner/generator/plan_builder.hpp"
#include "tuner/syntax/tree_worker.hpp"
#include "tuner/worker/worker_program.hpp"

namespace warptune::testing {

// For `k(float* in, float* out, int n)` and the like.
inline constexpr std::string_view plain_call = R"toml(
launch = { grid = [4], block = [96] }
[args]
in = { shape = [8, 64], fill = "uniform(0, 1)" }
out = { shape = [512] }
n = 380
)toml";

// Empty where it is there.
inline std::string why_no_libclang() {
    use_worker_program(WARPTUNE_COMMAND);
    try {
        syntax::parse_in_worker("int none;", {});
        return "";
    } catch (const std::runtime_error& error) {
        return error.what();
    }
}

// While one lives, workers find no libclang.
class HiddenLibclang {
public:
    HiddenLibclang() : before_(std::getenv(variable) ? std::getenv(variable) : "") {
        setenv(variable, "hidden", 1);
    }
    HiddenLibclang(const HiddenLibclang&) = delete;
    HiddenLibclang& operator=(const HiddenLibclang&) = delete;
    ~HiddenLibclang() { setenv(variable, before_.c_str(), 1); }

private:
    static constexpr const char* variable = "WARPTUNE_LIBCLANG";
    std::string before_;
};

class Derived {
public:
    explicit Derived(std::string_view source, std::string_view rest = plain_call,
                     const GeneratorOptions& options = {})
        : generator(write(source, rest), target_for(90), compiler(), options) {}

    bool has(const std::string& name) const {
        return std::ranges::count(generator.space().knobs(), name, &Knob::name) == 1;
    }
    std::string notes() const { return fmt::format("{}", fmt::join(generator.notes(), "\n")); }

    // The params that `values` does not name have their first values.
    Variant variant(Scope values) const {
        const Space& space = generator.space();
        values.merge(space.values(Config(space.knobs().size(), 0)));
        EXPECT_EQ(values.size(), space.knobs().size()) << "a param is missing";
        return generator.variant(space.find(values).value());
    }

    // Why it is ruled out once it is compiled, or nothing.
    std::string breach(const Variant& variant) const {
        return build_plan(generator, compiler(), {variant}).routes.front().detail;
    }

    static std::string text(const Variant& variant) {
        return KernelProgram({{"tuned", variant.source}}).text();
    }

    static Binary compile(const Variant& variant) {
        CompileRequest request = KernelProgram({{"tuned", variant.source}}).request({}, 90);
        request.ptx_only = true;
        Binary binary = compiler().compile(request);
        EXPECT_TRUE(binary.built()) << binary.log << request.source;
        return binary;
    }

    static Compiler& compiler() {
        static const std::unique_ptr<Compiler> nvrtc = open_nvrtc();
        return *nvrtc;
    }

private:
    Problem write(std::string_view source, std::string_view rest) const {
        use_worker_program(WARPTUNE_COMMAND);
        scratch_.write("k.cu", source);
        const char* kernel = rest.starts_with("kernel") ? "" : "kernel = \"k\"\n";
        return load_problem(scratch_.write("p.toml", fmt::format("source = \"k.cu\"\n{}{}", kernel, rest)));
    }

    Scratch scratch_;

public:
    Generator generator;
};

}  // namespace warptune::testing
