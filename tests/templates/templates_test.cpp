// Every template's variants, from the generator that the tuner uses: compiled by NVRTC, and run on the host.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "core/checks.hpp"
#include "tests/templates/host_run.hpp"
#include "tests/templates/sample.hpp"
#include "tuner/compile/nvrtc.hpp"

namespace warptune::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const std::map<std::string, std::string> instructions = {{"ldg", "ld.global.nc"},
                                                         {"texture", "tex.1d"},
                                                         {"ca", "ld.global.ca.nc"},
                                                         {"cg", "ld.global.cg.nc"},
                                                         {"cs", "ld.global.cs.nc"},
                                                         {"lu", "ld.global.lu"},
                                                         {"cv", "ld.global.cv"},
                                                         {"no_allocate", "ld.global.nc.L1::no_allocate"},
                                                         {"evict_first", "ld.global.nc.L1::evict_first"},
                                                         {"l2_64", "ld.global.nc.L2::64B"},
                                                         {"l2_128", "ld.global.nc.L2::128B"},
                                                         {"l2_256", "ld.global.nc.L2::256B"},
                                                         {"cache_global", "st.global.cg"},
                                                         {"streaming", "st.global.cs"},
                                                         {"write_through", "st.global.wt"}};

std::string entry_text(const std::string& ptx, const std::string& symbol) {
    const std::size_t begin = ptx.find(".entry " + symbol + "(");
    return ptx.substr(begin, ptx.find(".entry ", begin + 1) - begin);
}

void expect_instructions(const std::string& ptx, const Scope& config, int arch) {
    const auto has = [&](const std::string& text) { return ptx.find(text) != std::string::npos; };
    bool coherent = true;
    for (const auto& [knob, value] : config) {
        if (value == Value("async")) {
            EXPECT_EQ(has("cp.async"), arch >= 80);
        }
        if (!knob.starts_with("LOAD") && knob != "STORE") continue;
        const auto instruction = instructions.find(value.text());
        if (instruction == instructions.end()) continue;
        EXPECT_TRUE(has(instruction->second)) << instruction->second;
        coherent &= instruction->second.find(".nc") == std::string::npos;
    }
    if (coherent) {
        EXPECT_FALSE(has(".nc"));
    }
    EXPECT_FALSE(has(".local")) << "an array did not stay in registers";
}

// Where NVRTC has dropped an architecture, its oldest one compiles the text that was generated for it.
class AnyArchCompiler : public Compiler {
public:
    const CompilerInfo& info() override { return nvrtc_->info(); }

    Binary compile(const CompileRequest& request) override {
        CompileRequest possible = request;
        possible.arch = std::max(request.arch, info().archs.front());
        return nvrtc_->compile(possible);
    }

private:
    std::unique_ptr<Compiler> nvrtc_ = open_nvrtc();
};

class Template : public ::testing::TestWithParam<Reference> {
protected:
    Generator make_generator(const Target& target, const Scope& sizes = {},
                             const GeneratorOptions& options = {}) {
        return {load_problem(GetParam().problem, {.sizes = sizes}), target, compiler, options};
    }

    void expect_sample_to_compile(int arch, bool ptx_only) {
        const Generator generator = make_generator(target_for(arch));
        const std::vector<Scope> sample = covering_sample(generator.space());
        std::vector<NamedSource> sources;
        for (const Scope& config : sample) {
            const Variant variant = generator.variant(*generator.space().find(config));
            const Call& call = generator.call();
            const Scope scope = launcher_scope(call, call.sizes);
            EXPECT_TRUE(serves(variant.route, generator.call(), scope)) << scope_text(config);
            sources.push_back({"variant_" + std::to_string(sources.size()), variant.source});
        }
        const KernelProgram program(sources);
        CompileRequest request = program.request({}, arch);
        request.ptx_only = ptx_only;
        const Binary binary = compiler.compile(request);
        ASSERT_TRUE(binary.built()) << binary.log;
        EXPECT_THAT(binary.log, Not(HasSubstr("warning")));
        for (std::size_t k = 0; k < sample.size(); k++) {
            SCOPED_TRACE(scope_text(sample[k]));
            expect_instructions(entry_text(binary.ptx, binary.symbols[k]), sample[k], arch);
        }
    }

    AnyArchCompiler compiler;
};

TEST_P(Template, SampleHasEveryValueOfEveryKnob) {
    const Space space = make_generator(target_for(90)).space();
    const std::vector<Scope> sample = covering_sample(space);
    for (const Knob& param : space.knobs())
        for (const Value& value : param.values)
            EXPECT_TRUE(std::ranges::any_of(
                sample, [&](const Scope& config) { return config.at(param.name) == value; }))
                << param.name << "=" << value.text();
}

TEST_P(Template, FirstValuesAreADropInAndSomeVariantIsBitIdentical) {
    for (const int arch : {53, 90}) {
        const Generator generator = make_generator(target_for(arch));
        const Config first(generator.space().knobs().size());
        ASSERT_TRUE(generator.space().contains(first));
        EXPECT_THAT(generator.variant(first).layouts, IsEmpty());
        EXPECT_FALSE(generator.variant(first).fixes_scalars);
    }
    std::mt19937_64 random(1);
    EXPECT_TRUE(make_generator(target_for(90), {}, {.bit_identical = true}).space().sample(random));
}

TEST_P(Template, CompilesForMaxwell) {
    expect_sample_to_compile(53, true);
}

TEST_P(Template, CompilesForTuring) {
    expect_sample_to_compile(75, false);
}

TEST_P(Template, CompilesForHopper) {
    expect_sample_to_compile(90, false);
}

TEST_P(Template, MatchesACpuLoopAtAwkwardSizes) {
    const std::vector<Scope> sample = covering_sample(make_generator(target_for(90)).space());
    std::vector<int> runs(sample.size());
    HostRun host(GetParam().cooperates);
    for (const Scope& sizes : GetParam().awkward_sizes) {
        const Workload ordered = GetParam().make(sizes, false);
        const Workload any_order = GetParam().make(sizes, true);
        // Small textures, so that the largest buffer takes several.
        Target target = target_for(90);
        target.texture_texels = 16;
        for (const auto& [name, contents] : ordered)
            target.texture_texels =
                std::max<std::int64_t>(target.texture_texels, std::ssize(contents.before) / 8);

        const Generator generator = make_generator(target, sizes, {.for_host = true});
        host.add(generator, generator.original(), ordered);
        for (std::size_t k = 0; k < sample.size(); k++) {
            const Config config = *generator.space().find(sample[k]);
            if (!generator.space().contains(config)) continue;
            const Variant variant = generator.variant(config);
            host.add(generator, variant, variant.reorders_sums ? any_order : ordered);
            runs[k]++;
        }
    }
    EXPECT_THAT(runs, Not(Contains(0)));
    for (const std::string& failure : host.failures()) ADD_FAILURE() << failure;
}

INSTANTIATE_TEST_SUITE_P(All, Template, ::testing::ValuesIn(references()),
                         ::testing::PrintToStringParamName());

TEST(Templates, EachHasACpuLoop) {
    for (const std::string& name : template_names())
        EXPECT_NE(std::ranges::find(references(), name, &Reference::problem), references().end()) << name;
}

}  // namespace
}  // namespace warptune::testing
