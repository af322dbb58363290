#include "tuner/source/nvcc_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

struct KnownOption {
    std::string name;
    std::string brief;
    bool takes_value = false;
    OptionRole role = OptionRole::irrelevant;
};

// Each is LONG or LONG/SHORT, without dashes, and ends in '=' if it takes a value.
constexpr std::pair<OptionRole, std::string_view> options_by_role[] = {
    {OptionRole::source,
     "define-macro/D= undefine-macro/U= include-path/I= system-include/isystem= pre-include/include= "
     "options-file/optf="},
    {OptionRole::device,
     "use_fast_math ftz= prec-div= prec-sqrt= fmad= maxrregcount= extra-device-vectorization std= "
     "ptxas-options/Xptxas= generate-line-info/lineinfo jump-table-density/jtd= device-stack-protector="},
    {OptionRole::nvcc,
     "compiler-bindir/ccbin= allow-unsupported-compiler compiler-options/Xcompiler= expt-relaxed-constexpr "
     "extended-lambda expt-extended-lambda default-stream= ftemplate-depth="},
    // NVRTC has -restrict, but keeps it for the programs that follow.
    {OptionRole::needs_nvcc, "restrict"},
    {OptionRole::nvrtc,
     "device-as-default-execution-space/default-device device-int128 device-float128 minimal "
     "builtin-move-forward= builtin-initializer-list= version-ident/dQ= no-source-include"},
    // All the code that a kernel needs is compiled with it, so nothing is left to link.
    {OptionRole::macros, "relocatable-device-code/rdc= device-c/dc extensible-whole-program/ewp"},
    {OptionRole::unoptimised, "device-debug/G Ofast-compile/Ofc="},
    {OptionRole::architecture, "gpu-architecture/arch= generate-code/gencode="},
    {OptionRole::unused,
     "disable-warnings/w dopt= optimization-info/opt-info= diag-error= diag-suppress= diag-warn= "
     "display-error-number/err-no no-display-error-number/no-err-no brief-diagnostics/brief-diag= "
     "split-compile= frandom-seed= Wno-deprecated-gpu-targets no-cache"},
    {OptionRole::irrelevant,
     // what is made, and where
     "cuda cubin fatbin ptx optix-ir ltoir preprocess/E compile/c device-w/dw device-link/dlink link lib run "
     "run-args= output-file/o= output-directory/odir= objdir-as-tempdir/objtemp x= shared gpu-code/code= "
     "entries/e= keep keep-dir= save-temps clean-targets/clean no-compress compress-mode= "
     "source-in-ptx/src-in-ptx "
     "keep-device-functions relocatable-ptx/reloc-ptx compile-as-tools-patch/astoolspatch sanitize= "
     // dependency files
     "generate-dependencies/M generate-nonsystem-dependencies/MM generate-dependencies-with-compile/MD "
     "generate-nonsystem-dependencies-with-compile/MMD dependency-output/MF= generate-dependency-targets/MP "
     "dependency-target-name/MT= input-drive-prefix/idp= dependency-drive-prefix/ddp= drive-prefix/dp= "
     // linking
     "library/l= library-path/L= cudart= cudadevrt= linker-options/Xlinker= archive-options/Xarchive= "
     "nvlink-options/Xnvlink= archiver-binary/arbin= no-device-link/nodlink dlink-time-opt/dlto lto "
     "gen-opt-lto "
     "host-linker-script/hls= augment-host-linker-script/aug-hls relocatable-link/r "
     "static-global-template-stub= device-entity-has-hidden-visibility= "
     // host code
     "optimize/O= debug/g profile/pg no-exceptions/noeh machine/m= m64 no-align-double qpp-config= "
     "no-host-device-initializer-list/nohdinitlist no-host-device-move-forward/nohdmoveforward "
     // messages
     "Werror= Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this "
     "Wno-deprecated-declarations ftemplate-backtrace-limit= resource-usage/res-usage verbose/v time= "
     "fdevice-time-trace= fdevice-syntax-only dryrun list-gpu-code/code-ls list-gpu-arch/arch-ls help/h "
     "version/V "
     // how nvcc itself runs
     "threads/t= split-compile-extended= jobserver forward-unknown-to-host-compiler "
     "forward-unknown-to-host-linker forward-unknown-opts dont-use-profile/noprof libdevice-directory/ldir= "
     "target-directory/target-dir= use-local-env force-cl-env-setup Xcudafe= Xfatbin="}};

const std::vector<KnownOption>& known_options() {
    static const auto all = [] {
        std::vector<KnownOption> options;
        for (const auto& [role, list] : options_by_role) {
            for (std::string_view entry : words_of(list)) {
                const bool takes_value = entry.ends_with('=');
                if (takes_value) entry.remove_suffix(1);
                options.push_back({fmt::format("--{}", entry.substr(0, entry.find('/'))),
                                   fmt::format("-{}", entry.substr(entry.find('/') + 1)), takes_value, role});
            }
        }
        return options;
    }();
    return all;
}

bool begins_with_one_of(std::string_view word, std::string_view prefixes) {
    return std::ranges::any_of(words_of(prefixes),
                               [&](std::string_view one) { return word.starts_with(one); });
}

// nvcc starts its tools through a shell, with these values pasted in.
void require_plain(const std::string& value, const std::string& option) {
    const auto is_plain = [](char c) {
        return in_identifier(c) || std::string_view("-=+,./:@").find(c) != std::string::npos;
    };
    if (!std::ranges::all_of(value, is_plain))
        throw InputError(fmt::format("{} takes only letters, digits and -_=+,./:@, not '{}'", option, value));
}

std::vector<std::string> split_at_any(std::string_view text, std::string_view separators) {
    std::vector<std::string> parts;
    for (std::size_t at = 0, end = 0; (at = text.find_first_not_of(separators, end)) != std::string::npos;) {
        end = text.find_first_of(separators, at);
        parts.emplace_back(text.substr(at, end - at));
    }
    return parts;
}

class OptionParser {
public:
    std::vector<NvccOption> parse(const std::vector<std::string>& words) {
        for (std::size_t at = 0; at < words.size(); at++) read(words, at);
        return std::move(options_);
    }

private:
    void read(const std::vector<std::string>& words, std::size_t& at) {
        const std::string& word = words[at];
        if (word.empty() || is_input_file(word)) return;
        const std::string head = word.substr(0, word.find_first_of("= "));
        for (const KnownOption& known : known_options()) {
            if (head != known.name && head != known.brief) continue;
            if (!known.takes_value && head != word) throw InputError(fmt::format("{} takes no value", head));
            if (!known.takes_value) return add(known, "", word);
            if (head == word && at + 1 == words.size())
                throw InputError(fmt::format("{} needs a value", head));
            const std::string value = head == word ? words[++at] : after(word, head.size());
            return add(known, value, fmt::format("{}={}", head, value));
        }
        // Only these take their value with nothing between.
        for (const KnownOption& known : known_options())
            if (known.brief.size() == 2 && word.starts_with(known.brief) &&
                begins_with_one_of(word, "-D -U -I -L -l -O -t"))
                return add(known, word.substr(2), word);
        // As nvcc does under -forward-unknown-to-host-compiler, which CMake gives it.
        const bool is_mistyped = begins_with_one_of(word, "-maxr -fmad -ftz -genc");
        if (!is_mistyped && begins_with_one_of(word, "-f -m -W -g -pthread -pedantic -pipe -rdynamic"))
            return add_host_options({word});
        throw InputError(fmt::format("'{}' is not an option of nvcc", word));
    }

    static bool is_input_file(std::string_view word) {
        const auto has = [&](std::string_view ending) { return word.ends_with(ending); };
        return !word.starts_with('-') && std::ranges::any_of(words_of(".cu .c .cc .cpp .cxx .o .a .so"), has);
    }

    static std::string after(const std::string& word, std::size_t separator) {
        return word.substr(std::min(word.find_first_not_of(' ', separator + 1), word.size()));
    }

    void add(const KnownOption& known, const std::string& value, const std::string& word) {
        if (known.name == "--compiler-options") return add_host_options(split_at_any(value, ", \"'"));
        if (known.name == "--ptxas-options" && value.find_first_of(" \"'") != std::string::npos) {
            for (const std::string& part : split_at_any(value, " \"'")) add(known, part, "-Xptxas=" + part);
            return;
        }
        const bool is_passed_on = known.role == OptionRole::device || known.role == OptionRole::nvcc ||
                                  known.role == OptionRole::macros;
        if (is_passed_on) require_plain(value, known.brief);
        options_.push_back({known.name, value, word, known.role});
    }

    void add_host_options(const std::vector<std::string>& words) {
        for (std::size_t at = 0; at < words.size(); at++) {
            const std::string& word = words[at];
            if (begins_with_one_of(word, "-D -U -I -isystem -include -std=c++")) {
                read(words, at);
                continue;
            }
            // The rest is about warnings, debugging and linking, or loads or writes files.
            if (!begins_with_one_of(word, "-f -m -pthread -stdlib=") ||
                begins_with_one_of(word, "-fplugin -fdump -fprofile -fdiagnostics -fuse-ld -flto"))
                continue;
            require_plain(word, "-Xcompiler");
            const bool changes_types = begins_with_one_of(
                word, "-funsigned-char -fsigned-char -fshort-enums -fshort-wchar -fpack-struct");
            options_.push_back({"--compiler-options", word, "-Xcompiler=" + word,
                                changes_types ? OptionRole::needs_nvcc : OptionRole::nvcc});
        }
    }

    std::vector<NvccOption> options_;
};

// warptune's own device code, and an export's launcher, are C++14.
NvccOption for_compiling(NvccOption option) {
    if (option.name == "--std" && (option.value == "c++03" || option.value == "c++11"))
        return {option.name, "c++14", "-std=c++14", option.role};
    return option;
}

struct VirtualArch {
    int number = 0;
    std::string suffix;  // "a" or "f"
    std::string code;    // what -gencode makes of it; empty for -arch

    // Machine code serves only its own major version.
    bool runs_on(int device) const {
        return number <= device && (code.empty() || code.find("compute_") != std::string::npos ||
                                    code.find("lto_") != std::string::npos ||
                                    code.find(fmt::format("sm_{}", device / 10)) != std::string::npos);
    }
};

std::vector<VirtualArch> virtual_archs(const std::vector<std::string>& options) {
    std::vector<VirtualArch> archs;
    for (const NvccOption& option : parse_nvcc_options(options)) {
        if (option.role != OptionRole::architecture) continue;
        std::string_view name = option.value;
        if (const std::size_t key = name.find("arch="); key != std::string::npos) name.remove_prefix(key);
        // `native` and `all` have no number, and include the device's own.
        name = name.substr(0, name.find(','));
        name.remove_prefix(name.find('_') + 1);
        VirtualArch arch;
        const char* end = std::from_chars(name.data(), name.data() + name.size(), arch.number).ptr;
        if (arch.number <= 0 || arch.number > 999) return {};
        const std::string_view suffix(end, name.data() + name.size());
        if (suffix == "a" || suffix == "f") arch.suffix = suffix;
        if (const std::size_t key = option.value.find("code="); key != std::string::npos)
            arch.code = option.value.substr(key);
        archs.push_back(arch);
    }
    return archs;
}

}  // namespace

std::vector<NvccOption> parse_nvcc_options(const std::vector<std::string>& words) {
    return OptionParser().parse(words);
}

std::vector<std::string> comma_list(std::string_view text) {
    return split_at_any(text, ",");
}

std::vector<std::string> options_for_nvrtc(const std::vector<std::string>& options) {
    std::vector<std::string> words;
    for (const NvccOption& given : parse_nvcc_options(options)) {
        if (given.role != OptionRole::device && given.role != OptionRole::nvrtc) continue;
        const NvccOption option = for_compiling(given);
        // nvcc takes an option's last value, as NVRTC 13 does. Earlier ones refuse an option that comes
        // twice.
        if (option.name != "--ptxas-options")
            std::erase_if(words, [&](const std::string& word) {
                return word.substr(0, word.find('=')) == option.name;
            });
        if (option.value.empty()) words.push_back(option.name);
        for (const std::string& value : comma_list(option.value)) words.push_back(option.name + "=" + value);
    }
    return words;
}

std::vector<std::string> options_for_nvcc(const std::vector<std::string>& options) {
    std::vector<std::string> words;
    for (const NvccOption& option : parse_nvcc_options(options))
        if (option.role == OptionRole::device || option.role == OptionRole::nvcc ||
            option.role == OptionRole::needs_nvcc)
            words.push_back(for_compiling(option).word);
    return words;
}

std::vector<std::string> options_for_macros(const std::vector<std::string>& options) {
    std::vector<std::string> words;
    for (const NvccOption& option : parse_nvcc_options(options)) {
        if (option.name == "--device-c")
            words.emplace_back("-rdc=true");
        else if (option.role == OptionRole::device || option.role == OptionRole::nvcc ||
                 option.role == OptionRole::needs_nvcc || option.role == OptionRole::macros ||
                 option.name == "--device-debug")
            words.push_back(option.word);
    }
    return words;
}

std::vector<std::string> option_values(const std::vector<std::string>& options, std::string_view name) {
    std::vector<std::string> values;
    for (NvccOption& option : parse_nvcc_options(options))
        if (option.name == name) values.push_back(std::move(option.value));
    return values;
}

std::string first_option(const std::vector<std::string>& options, OptionRole role) {
    const std::vector<NvccOption> all = parse_nvcc_options(options);
    const auto found = std::ranges::find(all, role, &NvccOption::role);
    return found == all.end() ? "" : found->word;
}

std::string target_name(const std::vector<std::string>& options, int arch) {
    std::string suffix;
    for (const VirtualArch& built : virtual_archs(options)) {
        if (built.suffix == "a" && built.number == arch) return fmt::format("{}a", arch);
        if (built.suffix == "f" && built.number <= arch && built.number / 10 == arch / 10) suffix = "f";
    }
    return fmt::format("{}{}", arch, suffix);
}

ProgramArchs program_archs(const std::vector<std::string>& options, int arch) {
    ProgramArchs archs;
    for (const VirtualArch& built : virtual_archs(options)) {
        archs.all.push_back(built.number);
        if (built.runs_on(arch)) archs.running = std::max(archs.running, built.number);
    }
    if (archs.running == 0) return {{arch}, arch};
    std::ranges::sort(archs.all);
    archs.all.erase(std::unique(archs.all.begin(), archs.all.end()), archs.all.end());
    return archs;
}

}  // namespace warptune
