// Exports of the kernels in project/ fit beside its own code and beside each other, and NVRTC loads them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "tests/differential/forced_winner.hpp"
#include "tests/differential/nvcc.hpp"
#include "tests/differential/process.hpp"
#include "tuner/output/beside.hpp"
#include "tuner/output/export.hpp"
#include "tuner/output/nvrtc_form.hpp"

namespace warptune::differential {
namespace {

class Project : public DifferentialTest {
protected:
    static std::filesystem::path source(const std::string& name) {
        return testing::project_file("tests/differential/project/" + name);
    }

    Generator generator_of(const std::string& name, const std::string& kernel, const std::string& rest) {
        const std::filesystem::path file = harness->folder("project") / (name + ".toml");
        std::ofstream(file) << fmt::format(
            "source = '{}'\nkernel = '{}'\nlaunch = {{ grid = [4], block = [64] }}\n{}\n"
            "args.in = {{ data = {{ shape = [256], fill = 'i' }}, width = 256 }}\nargs.out = {{ shape = "
            "[256] }}\n",
            source(name + ".cu").string(), kernel, rest);
        return {load_problem(file), harness->gpu().info().target, harness->compiler()};
    }

    Generator smear(const std::string& more_options = "") {
        return generator_of(
            "smear", "vision::smear<2>",
            fmt::format("options = ['-DTAPS=3'{}]\nargs.table = {{ shape = [256], fill = 'i' }}\n"
                        "symbols = {{ 'vision::curve' = {{ fill = 1 }}{} }}",
                        more_options, more_options.empty() ? "" : ", 'vision::last_width' = { fill = 0 }"));
    }

    Answer winner(const Generator& generator, Scope values) {
        const Space& space = generator.space();
        values.merge(space.values(Config(space.knobs().size(), 0)));
        const ForcedWinner forced = force_winner(*harness, generator, space.find(values).value(),
                                                 harness->folder(std::to_string(count_++)));
        if (!forced.why_not.empty()) throw std::runtime_error(forced.why_not);
        return forced.answer;
    }

    // As if it had been recorded in a program, so that no shape stands in for a length.
    static Answer recorded(Answer answer) {
        answer.winner.plan.program_symbol = "symbol";
        return answer;
    }

    void write(const std::string& name, const std::string& text) {
        std::ofstream(harness->folder("project") / name) << text;
    }

    std::string output_of(const std::string& program, std::vector<std::string> options) {
        const std::filesystem::path object = harness->folder("project") / (program + ".o");
        options.insert(options.end(), {"-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"});
        compile_object(*harness, source(program + ".cu"), object, options);
        run_process({link_program(*harness, object)}, object.string() + ".out");
        return testing::read_bytes(object.string() + ".out");
    }

private:
    int count_ = 0;
};

TEST_F(Project, WinnersBesideTheUsersKernelUseItsDefinitionsAndMeasureTheirBuffers) {
    const Generator generator = smear(", '-DNOTES_WIDTH'");
    const Answer textured = recorded(winner(generator, {{"load.table", "texture"}}));
    const Answer items = recorded(
        winner(generator, {{"items.count", 2}, {"args.restrict", true}, {"args.constants", "integers"}}));
    // Two winners of one kernel make a launcher that picks between them.
    for (const auto& [name, answers] :
         {std::pair("textured", std::vector{textured}), {"items", {items, textured}}}) {
        const BesideCode beside =
            beside_code(answers, {.name = name, .macros = {"T", "status", "AT", "TAPS"}});
        EXPECT_EQ(beside.original, "::vision::smear<2>");
        write(name + std::string(".cuh"), beside.includes + beside.declaration + beside.code);
    }
    EXPECT_EQ(output_of("beside", {"-DTAPS=3", "-DNOTES_WIDTH"}),
              "tuned tuned_1 as tuned\n"
              "tuned tuned_1 again\n"
              "tuned general_1 narrower\n"
              "tuned tuned_1 from within an allocation\n"
              "original original a table within one\n"
              "original original in one allocation\n"
              "original original too large a block\n");
    EXPECT_THAT(
        [&] {
            output_of("beside", {"-DTAPS=4", "-DNOTES_WIDTH"});
        },
        ::testing::ThrowsMessage<std::runtime_error>(
            ::testing::HasSubstr("TAPS has changed since vision::smear<2> was tuned")));
    EXPECT_THROW(export_source(items), InputError);  // which would write its own last_width
}

TEST_F(Project, StandaloneExportsShareAFileAndNvrtcTakesTheirSource) {
    const Answer smeared = winner(smear(), {{"load.table", "texture"}});
    Answer shifted = winner(generator_of("shift", "vision::shift<vision::Reader>", "options = ['-DTAPS=3']"),
                            {{"items.count", 2}, {"load.in.data", "ldg"}});
    shifted.winner.plan.lengths = {{"in.data", Expression(256)}};
    write("smear_tuned.cu", export_source(smeared));
    write("shift_tuned.cu", export_source(shifted, {.part = ExportPart::without_selftest}));
    write("shift_declarations.h", export_source(shifted, {.part = ExportPart::declarations}));
    EXPECT_EQ(output_of("standalone", {"-DTAPS=3"}), "tuned 46\ntuned 14\ntuned 14\ntuned 14\noriginal 14\n");

    const nlohmann::json form = nlohmann::json::parse(export_nvrtc(smeared));
    EXPECT_EQ(form["routes"][0]["steps"][0]["arguments"][1]["textures"]["buffer"], "table");
    EXPECT_EQ(form["routes"][1]["steps"][0]["grid"][0], "gridDim.x");
    // With none of the headers that the tuner gives NVRTC.
    const SharedLibrary nvrtc = SharedLibrary::open(nullptr, {harness->compiler().info().library}).value();
    int (*create)(void**, const char*, const char*, int, const char**, const char**) = nullptr;
    int (*compile)(void*, int, const char**) = nullptr;
    int (*destroy)(void**) = nullptr;
    nvrtc.require("nvrtcCreateProgram", create);
    nvrtc.require("nvrtcCompileProgram", compile);
    nvrtc.require("nvrtcDestroyProgram", destroy);
    std::vector<const char*> options;
    for (const nlohmann::json& option : form["options"])
        options.push_back(option.get_ref<const std::string&>().c_str());
    if (harness->compiler().info().version >= 12090) options.push_back("--no-cache");
    void* program = nullptr;
    ASSERT_EQ(create(&program, form["source"].get<std::string>().c_str(), "smear.cu", 0, nullptr, nullptr),
              0);
    EXPECT_EQ(compile(program, static_cast<int>(options.size()), options.data()), 0);
    destroy(&program);
}

}  // namespace
}  // namespace warptune::differential
