#include "tuner/compile/nvcc.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tuner/compile/nvrtc.hpp"
#include "tuner/compile/ptx_text.hpp"
#include "tuner/compile/tool_folder.hpp"
#include "tuner/compile/toolkit.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/program.hpp"

namespace warptune {
namespace {

// nvcc tells no symbols. But the PTX of a variable that holds an address spells one out.
std::string address_variable(std::size_t index) {
    return fmt::format("warptune_address_{}", index);
}

std::string with_address_variables(const CompileRequest& request) {
    std::string source = request.source + '\n';
    for (std::size_t k = 0; k < request.names.size(); k++)
        source += fmt::format("__device__ const void* {} = (const void*)({});\n", address_variable(k),
                              request.names[k]);
    return source;
}

// One request, in a folder of its own.
class NvccRun {
public:
    NvccRun(const CompilerInfo& info, const CompileRequest& request)
        : info_(info), request_(request), target_(target_name(request.options, request.arch)) {}

    // Not with -E, which lacks some of the device pass's macros, such as sm_90a's.
    Binary list_macros() {
        if (write(program_file, request_.source) &&
            run(options_for_macros(request_.options),
                {"-ptx", "--keep", "-Xcompiler=-dM", "-arch=compute_" + target_, std::string(program_file)}))
            binary_ = {.outcome = Binary::Outcome::built,
                       .log = folder_.read(
                           std::filesystem::path(program_file).replace_extension("cpp1.ii").native())};
        return std::move(binary_);
    }

    Binary compile() {
        if (make_ptx() && (request_.ptx_only || !info_.makes_cubin || assemble()))
            binary_.outcome = Binary::Outcome::built;
        return std::move(binary_);
    }

private:
    bool make_ptx() {
        std::vector<std::string> options = options_for_nvcc(request_.options);
        if (option_values(request_.options, "--std").empty()) options.push_back(default_standard(info_));
        // These two only allow more, so the user need not say that the program had them.
        if (!write(program_file, with_address_variables(request_)) ||
            !run(options, {"--expt-relaxed-constexpr", "--expt-extended-lambda", "-ptx",
                           "-arch=compute_" + target_, std::string(program_file), "-o", "program.ptx"}))
            return false;
        binary_.ptx = folder_.read("program.ptx");
        // Without these the machine code is what it would be in a program: no kernel's address is taken.
        for (std::size_t k = 0; k < request_.names.size(); k++) {
            binary_.symbols.push_back(take_address_variable(binary_.ptx, address_variable(k)));
            if (!binary_.symbols.back().empty()) continue;
            binary_.log = fmt::format("error: nvcc gives {} no symbol", request_.names[k]);
            return false;
        }
        remove_kernel_prototypes(binary_.ptx);
        remove_unused_tables(binary_.ptx, binary_.symbols);
        return true;
    }

    bool assemble() {
        if (!write("program.ptx", binary_.ptx) ||
            !run(options_for_nvcc(request_.options),
                 {"-cubin", "-Xptxas=-v", "-arch=sm_" + target_, "program.ptx", "-o", "program.cubin"}))
            return false;
        binary_.cubin = folder_.read("program.cubin");
        return true;
    }

    bool write(std::string_view name, std::string_view bytes) {
        if (folder_.write(name, bytes)) return true;
        binary_ = {.outcome = Binary::Outcome::lost,
                   .log = fmt::format("cannot write in {}; is its disk full?",
                                      folder_.path().parent_path().string())};
        return false;
    }

    bool run(std::vector<std::string> words, std::initializer_list<std::string> more) {
        words.insert(words.begin(), {info_.nvcc, "-w"});
        words.insert(words.end(), more);
        const ToolResult result = folder_.run(words);
        binary_.log = result.output;
        if (result.ending == ToolResult::Ending::succeeded) return true;
        // nvcc reports the death of one of its tools in words alone.
        const auto says = [&](std::string_view phrase) {
            return result.output.find(phrase) != std::string::npos;
        };
        if (result.ending == ToolResult::Ending::killed || says("died due to signal") || says("Killed") ||
            says("No space left") || says("out of memory"))
            binary_.outcome = Binary::Outcome::lost;
        if (binary_.log.empty()) binary_.log = fmt::format("{} ended with no message", info_.nvcc);
        return false;
    }

    const CompilerInfo& info_;
    const CompileRequest& request_;
    std::string target_;
    ToolFolder folder_;
    Binary binary_;
};

class Compilers final : public Compiler {
public:
    Compilers() { info_.nvcc = find_nvcc(info_.library); }

    const CompilerInfo& info() override { return info_; }

    Binary compile(const CompileRequest& request) override {
        if (!request.with_nvcc) return nvrtc_->compile(request);
        if (info_.nvcc.empty())
            return {.log = fmt::format("error: only nvcc compiles this; {}", how_to_get_nvcc)};
        NvccRun run(info_, request);
        return request.macros_only ? run.list_macros() : run.compile();
    }

private:
    std::unique_ptr<Compiler> nvrtc_ = open_nvrtc();
    CompilerInfo info_ = nvrtc_->info();
};

}  // namespace

std::unique_ptr<Compiler> open_compilers() {
    return std::make_unique<Compilers>();
}

}  // namespace warptune
