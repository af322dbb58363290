#include "tuner/compile/nvrtc.hpp"

#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "core/shared_library.hpp"
#include "tuner/compile/ptx_text.hpp"
#include "tuner/compile/toolkit.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/source.hpp"

namespace warptune {
namespace {

constexpr std::string_view report_option = "--ptxas-options=-v";

SharedLibrary open_nvrtc_library() {
    std::vector<std::filesystem::path> folders;
    for (const std::filesystem::path& root : chosen_toolkits())
        folders.insert(folders.end(), {root / "lib64", root / "lib"});
    folders.insert(folders.end(),
                   {"", "/usr/local/cuda/lib64", WARPTUNE_CUDA_ROOT "/lib64", WARPTUNE_CUDA_ROOT "/lib"});
    for (const std::filesystem::path& root : wheel_toolkits()) folders.push_back(root / "lib");
    std::vector<std::string> candidates;
    for (const std::filesystem::path& folder : folders)
        for (const char* version : {"", ".13", ".12", ".11.2", ".11.1", ".11.0", ".10.2"})
            candidates.push_back(folder / (std::string("libnvrtc.so") + version));
    if (auto library = SharedLibrary::open("WARPTUNE_LIBNVRTC", candidates)) return *library;
    throw std::runtime_error(
        "cannot find NVRTC (libnvrtc.so). Install the CUDA toolkit "
        "(https://developer.nvidia.com/cuda-downloads; "
        "on a Jetson it comes with JetPack), or point CUDA_HOME at it. From Python, install "
        "warptune[cuda13]");
}

class Nvrtc final : public Compiler {
public:
    Nvrtc() {
        const SharedLibrary library = open_nvrtc_library();
        library.require("nvrtcVersion", version_);
        library.require("nvrtcGetErrorString", error_string_);
        library.require("nvrtcCreateProgram", create_);
        library.require("nvrtcDestroyProgram", destroy_);
        library.require("nvrtcAddNameExpression", add_name_);
        library.require("nvrtcCompileProgram", compile_);
        library.require("nvrtcGetLoweredName", lowered_name_);
        library.require("nvrtcGetProgramLogSize", log_.size);
        library.require("nvrtcGetProgramLog", log_.get);
        library.require("nvrtcGetPTXSize", ptx_.size);
        library.require("nvrtcGetPTX", ptx_.get);
        library.find("nvrtcGetCUBINSize", cubin_.size);
        library.find("nvrtcGetCUBIN", cubin_.get);
        describe(library);

        // NVRTC opens this by name alone, and so finds it off the library path only if it is loaded already.
        const std::string builtins = "libnvrtc-builtins.so." + version_text(info_.version);
        SharedLibrary::open(nullptr, {library.file().parent_path() / builtins});
        info_.include_dirs = toolkit_includes(library.file());
        for (const auto& [name, text] : stand_in_headers()) {
            header_names_.push_back(name.c_str());
            header_texts_.push_back(text.c_str());
        }
    }

    const CompilerInfo& info() override { return info_; }

    Binary compile(const CompileRequest& request) override {
        // ptxas's report of registers and shared memory takes the place of its errors in the log, and the
        // early releases of CUDA 11 refuse the option that asks for it.
        Binary binary = compile(request, true);
        const bool report_is_in_the_way =
            binary.log.starts_with("ptxas info") || binary.log.find(report_option) != std::string::npos;
        return !binary.built() && report_is_in_the_way ? compile(request, false) : binary;
    }

private:
    Binary compile(const CompileRequest& request, bool with_report) {
        nvrtcProgram program = nullptr;
        check(create_(&program, request.source.c_str(), std::string(program_file).c_str(),
                      static_cast<int>(header_names_.size()), header_texts_.data(), header_names_.data()),
              "nvrtcCreateProgram");
        const std::unique_ptr<nvrtcProgram, decltype(destroy_)> owner(&program, destroy_);
        for (const std::string& name : request.names)
            check(add_name_(program, name.c_str()), "nvrtcAddNameExpression");

        const bool wants_cubin = info_.makes_cubin && !request.ptx_only;
        std::vector<std::string> options = options_for(request, wants_cubin);
        if (wants_cubin && with_report) options.emplace_back(report_option);
        std::vector<const char*> words;
        words.reserve(options.size());
        for (const std::string& option : options) words.push_back(option.c_str());
        const nvrtcResult result = compile_(program, static_cast<int>(words.size()), words.data());

        // 10.2 asks for its built-ins by a name with no version, which loading them beforehand does not
        // satisfy.
        if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
            throw std::runtime_error(fmt::format(
                "NVRTC {} cannot load its libnvrtc-builtins.so for sm_{}. Put {} first on LD_LIBRARY_PATH",
                version_text(info_.version), request.arch,
                std::filesystem::path(info_.library).parent_path().string()));

        Binary binary{.log = read_text(log_, program)};
        if (result != NVRTC_SUCCESS) {
            if (result == NVRTC_ERROR_OUT_OF_MEMORY) binary.outcome = Binary::Outcome::lost;
            if (binary.log.empty()) binary.log = error_string_(result);
            return binary;
        }
        binary.outcome = Binary::Outcome::built;
        binary.ptx = read_text(ptx_, program);
        if (wants_cubin) binary.cubin = read(cubin_, program);
        for (const std::string& name : request.names) {
            const char* symbol = nullptr;
            check(lowered_name_(program, name.c_str(), &symbol), "nvrtcGetLoweredName");
            binary.symbols.emplace_back(symbol);
        }
        remove_unused_tables(binary.ptx, binary.symbols);
        return binary;
    }

    struct Output {
        nvrtcResult (*size)(nvrtcProgram, std::size_t*) = nullptr;
        nvrtcResult (*get)(nvrtcProgram, char*) = nullptr;
    };

    void describe(const SharedLibrary& library) {
        int major = 0;
        int minor = 0;
        check(version_(&major, &minor), "nvrtcVersion");
        info_ = {.version = major * 1000 + minor * 10,
                 .library = library.file(),
                 .makes_cubin = cubin_.get && !std::getenv("WARPTUNE_PTX_ONLY")};
        nvrtcResult (*count_archs)(int*) = nullptr;
        nvrtcResult (*list_archs)(int*) = nullptr;
        library.find("nvrtcGetNumSupportedArchs", count_archs);
        library.find("nvrtcGetSupportedArchs", list_archs);
        int count = 0;
        if (!count_archs) {
            info_.archs = archs_of_old_nvrtc(info_.version);
            return;
        }
        check(count_archs(&count), "nvrtcGetNumSupportedArchs");
        info_.archs.resize(count);
        check(list_archs(info_.archs.data()), "nvrtcGetSupportedArchs");
        std::ranges::sort(info_.archs);
    }

    std::vector<std::string> options_for(const CompileRequest& request, bool wants_cubin) const {
        std::vector<std::string> options = options_for_nvrtc(request.options);
        options.push_back(fmt::format("--gpu-architecture={}_{}", wants_cubin ? "sm" : "compute",
                                      target_name(request.options, request.arch)));
        if (option_values(request.options, all_on_device).empty()) {
            if (may_need_overloads(request.source))
                options.push_back(fmt::format("--pre-include={}", overloads_header));
            options.emplace_back(all_on_device);
        }
        options.emplace_back("--disable-warnings");
        if (option_values(request.options, "--std").empty()) options.push_back(default_standard(info_));
        // NVRTC's own cache would start the driver in every compile worker.
        if (info_.version >= 12090) options.emplace_back("--no-cache");
        for (const std::string& folder : info_.include_dirs) options.push_back("-I" + folder);
        return options;
    }

    void check(nvrtcResult result, const char* call) const {
        if (result != NVRTC_SUCCESS)
            throw std::runtime_error(fmt::format("{}: {}", call, error_string_(result)));
    }

    std::string read(const Output& output, nvrtcProgram program) const {
        std::size_t size = 0;
        check(output.size(program, &size), "reading NVRTC's output");
        std::string bytes(size, '\0');
        if (size > 0) check(output.get(program, bytes.data()), "reading NVRTC's output");
        return bytes;
    }

    std::string read_text(const Output& output, nvrtcProgram program) const {
        std::string text = read(output, program);
        text.resize(std::min(text.find('\0'), text.size()));
        return text;
    }

    decltype(&nvrtcVersion) version_ = nullptr;
    decltype(&nvrtcGetErrorString) error_string_ = nullptr;
    decltype(&nvrtcCreateProgram) create_ = nullptr;
    decltype(&nvrtcDestroyProgram) destroy_ = nullptr;
    decltype(&nvrtcAddNameExpression) add_name_ = nullptr;
    decltype(&nvrtcCompileProgram) compile_ = nullptr;
    decltype(&nvrtcGetLoweredName) lowered_name_ = nullptr;
    Output log_, ptx_, cubin_;
    CompilerInfo info_;
    std::vector<const char*> header_names_, header_texts_;
};

}  // namespace

std::unique_ptr<Compiler> open_nvrtc() {
    return std::make_unique<Nvrtc>();
}

}  // namespace warptune
