// The parsers of what a whole program brings: its binary, its build's commands, and its host code.
#include <fmt/format.h>

#include "core/code_digest.hpp"
#include "core/input_error.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/capture/lambda_types.hpp"
#include "tuner/compile/ptx_text.hpp"
#include "tuner/patch/changes.hpp"
#include "tuner/patch/in_place.hpp"
#include "tuner/patch/routing.hpp"
#include "tuner/patch/text_digest.hpp"
#include "tuner/program/binary.hpp"
#include "tuner/program/compile_commands.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune::fuzz {
namespace {

std::string seed_file(std::string_view name) {
    return testing::read_bytes(testing::project_file("tests/fuzz") / name);
}

// The preloaded library reads these inside the user's program, so it may refuse none.
void run_image(std::string_view bytes) {
    fatbin::digest_of(bytes).code_of("k");
    const std::filesystem::path file = saved("fuzz.so", bytes);
    program::device_code_in(file);
    program::CompiledFiles(file).rules_out("app.cu");
}

// One part of PTX, behind the two headers of a fat binary.
std::string fat_binary_of(const std::string& ptx) {
    const std::array<std::uint64_t, 10> headers{0x0010'0001'ba55'ed50, 64 + ptx.size(), 0x40'0101'0001,
                                                ptx.size()};
    return std::string(reinterpret_cast<const char*>(headers.data()), sizeof headers) + ptx;
}

Seeds image_seeds() {
    return {cubin_seeds().front(), fat_binary_of(ptx_seeds().front())};
}

void run_tables(std::string_view text) {
    std::string ptx(text);
    take_address_variable(ptx, "address");
    remove_kernel_prototypes(ptx);
    remove_unused_tables(ptx, {"kept"});
    require(ptx.size() <= text.size(), "nothing is added to PTX");
}

Seeds table_seeds() {
    std::string numbers = "0";
    while (numbers.size() < 5000) numbers += ", 255";
    return {
        fmt::format(".version 8.0\n.visible .entry k(\n.param .u64 p\n)\n;\n"
                    ".visible .global .align 8 .u64 address = k;\n"
                    ".global .align 4 .b8 table[1001] = {{{}}};\n.visible .entry k(.param .u64 p)\n{{\n}}\n",
                    numbers)};
}

void run_commands(std::string_view text) {
    for (const program::BuildUnit& unit : program::read_compile_commands(saved("fuzz.json", text))) {
        std::vector<std::string> words;
        for (const NvccOption& option : parse_nvcc_options(unit.options)) words.push_back(option.word);
        passes([&] { options_for_nvrtc(words); });
        passes([&] { options_for_macros(words); });
        passes([&] { program_archs(words, 90); });
        passes([&] { target_name(words, 90); });
        options_for_nvcc(words);
    }
}

Seeds command_seeds() {
    return {
        R"([{"directory": "build", "file": "../a b.cu", "command": "ccache nvcc -O3 -std=c++17 -Iinclude )"
        R"(-DA=\"x y\" -D B=1,C -gencode=arch=compute_90a,code=[sm_90a,compute_90a] -Xcompiler=-Wall,-fPIC )"
        R"(-Xptxas -dlcm=cg --use_fast_math -maxrregcount 32 -c '../a b.cu' -o a.o && true"}])",
        R"([{"file": "k.cpp", "output": "k.o", "arguments": ["clang++", "-x", "cuda", "-include", "h.h", "-UA"]},
{"file": "k.cu", "arguments": ["nvcc", "-arch=sm_75", "-rdc=true", "-G", "--extended-lambda", "k.cu"]}])"};
}

void run_patch(std::string_view text) {
    PassageReader(text.data(), text.data() + text.size(), " k helper ").digest();
    const std::filesystem::path file = saved("fuzz.cu", text);
    // Only files under the current folder are patched.
    const struct Visit {
        std::filesystem::path before = std::filesystem::current_path();
        ~Visit() { std::filesystem::current_path(before); }
    } visit;
    std::filesystem::current_path(file.parent_path());

    patch::UsersFiles files;
    const patch::TunedSource source(file, SourceFiles(file, {}), {.roots = {"k"}, .arch = 90}, files);
    patch::FolderFiles folder(files);
    const patch::Launches launches = patch::find_launches(source, folder);
    const auto write = [](const patch::Edits& edits) {
        for (const auto& [edited, its_edits] : edits) patch::edited_text(*edited, its_edits);
    };
    const Scope config{{"block.x", 256}};
    Answer answer;
    answer.winner = {
        .config = config, .speedup = {1.5}, .plan = {.routes = {{.config = config}}, .arch = 90}};
    answer.winner.plan.call.launch.block = {Expression(32), Expression(1), Expression(1)};
    passes([&] {
        write(patch::edits_in_place({.answers = {answer}}, source, launches).value_or(patch::Edits()));
    });
    patch::Edits edits;
    patch::route_launches(source, launches, edits);
    write(edits);
}

Seeds patch_seeds() {
    return {seed_file("launches.cu"),
            "__global__ void k(float* p, int n) {\n    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    if (i < n) p[i] = 0;\n}\n"
            "void f(float* p, int n) {\n    const int threads = 32;\n    dim3 grid((n + threads - 1) / "
            "threads);\n"
            "    k<<<grid, threads>>>(p, n);\n}\n"};
}

// The program's source, then a line of dashes, then what nvcc would make of its host side.
void run_lambda(std::string_view text) {
    const std::size_t cut = std::min(text.find("\n// ----\n"), text.size());
    const std::size_t stubs = std::min(text.find("__cudaRegisterEntry", cut), text.size());
    const capture::HostCode host{.stubs = std::string(text.substr(stubs)),
                                 .program = std::string(text.substr(cut, stubs - cut))};
    const SourceFiles files(saved("fuzz.cu", text.substr(0, cut)), {});
    capture::name_lambdas("each", host, WholeFile(files, {.arch = 90}));
}

Seeds lambda_seeds() {
    return {seed_file("lambdas.cu")};
}

}  // namespace

std::vector<Target> program_targets() {
    return {{"image", run_image, image_seeds},
            {"tables", run_tables, table_seeds},
            {"commands", run_commands, command_seeds},
            {"patch", run_patch, patch_seeds},
            {"lambda", run_lambda, lambda_seeds}};
}

}  // namespace warptune::fuzz
