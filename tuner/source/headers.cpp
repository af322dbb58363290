#include "tuner/source/headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "core/input_error.hpp"
#include "kernel_templates/embedded.hpp"
#include "tuner/source/file.hpp"
#include "tuner/source/outline.hpp"

namespace warptune {

std::span<const EmbeddedFile> stand_in_files();

namespace {

constexpr std::string_view predefined_file = "predefined.h";

// Lists of words with spaces between them. A final '*' matches any ending.
class NamePatterns {
public:
    explicit NamePatterns(std::string_view list) : patterns_(words_of(list)) {}
    bool match(std::string_view name) const {
        return std::ranges::any_of(patterns_, [&](std::string_view pattern) {
            if (name.empty() || pattern[0] != name[0]) return false;
            return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                          : name == pattern;
        });
    }

private:
    std::vector<std::string_view> patterns_;
};

struct ToolkitHeader {
    std::string_view header;
    NamePatterns names;
};

const std::vector<ToolkitHeader>& toolkit_headers() {
    static const std::vector<ToolkitHeader> headers = {
        {"cuda_fp16.h",
         NamePatterns("half half2 nv_half* __nv_half* __half* make_half2 __float2half* __floats2half* "
                      "__float22half* __double2half __int2half* __uint2half* __short2half* "
                      "__ushort2half* __ushort_as_half __short_as_half")},
        {"cuda_bf16.h",
         NamePatterns("nv_bfloat* __nv_bfloat* __bfloat* make_bfloat162 __float2bfloat* __floats2bfloat* "
                      "__float22bfloat* __ushort_as_bfloat16 __short_as_bfloat16")},
        {"cuda_fp8.h", NamePatterns("__nv_fp8* __NV_E4M3 __NV_E5M2")},
        {"cuda_fp4.h", NamePatterns("__nv_fp4*")},
        {"cuComplex.h",
         NamePatterns("cuComplex* cuFloatComplex cuDoubleComplex make_cuComplex make_cuFloatComplex "
                      "make_cuDoubleComplex")},
        {"math_constants.h", NamePatterns("CUDART_*")},
        {"cuda_device_runtime_api.h",
         NamePatterns("cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion")},
        {"mma.h", NamePatterns("nvcuda wmma")},
        {"cuda_pipeline_primitives.h", NamePatterns("__pipeline_*")},
        {"cuda_awbarrier_primitives.h", NamePatterns("__mbarrier_*")},
        {"cooperative_groups.h", NamePatterns("cooperative_groups")},
        {"curand_kernel.h", NamePatterns("curand curand4 curand_* curandState*")},
        {"cufft.h", NamePatterns("cufftComplex cufftDoubleComplex cufftReal cufftDoubleReal")},
        {"nv/target", NamePatterns("NV_IF_TARGET NV_IF_ELSE_TARGET NV_DISPATCH_TARGET")},
    };
    return headers;
}

// Standard headers with no stand-in, and their names that device code can use under nvcc.
constexpr std::pair<std::string_view, std::string_view> nvcc_only_headers[] = {
    {"tuple",
     "tuple make_tuple tie forward_as_tuple tuple_cat tuple_size tuple_size_v tuple_element tuple_element_t"},
    {"optional", "optional make_optional nullopt"},
    {"variant", "variant get_if holds_alternative monostate"},
    {"complex", "complex"},
    {"bitset", "bitset"},
    {"span", "span"},
    {"string_view", "string_view"},
    {"ratio", "ratio"},
    {"bit", "bit_cast bit_ceil bit_floor bit_width countl_zero countr_zero has_single_bit"}};

// The header of one of CUB's collectives or of its constants, or else nothing.
std::string cub_header_of(std::string_view name) {
    const auto letters = [](std::string_view text) {
        std::string kept;
        for (const unsigned char c : text)
            if (c != '_') kept += static_cast<char>(std::tolower(c));
        return kept;
    };
    for (const std::string_view part :
         words_of("block_adjacent_difference block_discontinuity block_exchange block_histogram block_load "
                  "block_merge_sort block_radix_sort block_reduce block_scan block_shuffle block_store "
                  "warp_exchange warp_load warp_merge_sort warp_reduce warp_scan warp_store"))
        if (letters(name).starts_with(letters(part)))
            return fmt::format("cub/{}/{}.cuh", part.substr(0, part.find('_')), part);
    return {};
}

// What the stand-ins declare, read from the stand-ins themselves.
struct StandardNames {
    StandardNames() {
        for (const EmbeddedFile& embedded : stand_in_files()) {
            if (embedded.name == overloads_header) continue;
            const SourceFile& file = files.emplace_back(std::string(embedded.name),
                                                        std::string(embedded.text), MacroSource::compiler);
            read(file, embedded.name);
        }
        in_std.insert(
            {{"move"_id, "utility"}, {"forward"_id, "utility"}, {"initializer_list"_id, "initializer_list"}});
        global.insert({{"assert"_id, "cassert"}, {"printf"_id, "cstdio"}});
        for (const Symbol name : {"move"_id, "forward"_id, "initializer_list"_id}) only_in_std.insert(name);
        for (const auto& [header, names] : nvcc_only_headers) {
            for (const std::string_view name : words_of(names)) {
                in_std.emplace(symbol_of(name), header);
                only_in_std.insert(symbol_of(name));
            }
        }
        // Too common to be taken for the standard library's without `std::`.
        in_std.insert({{"get"_id, "tuple"}, {"apply"_id, "tuple"}, {"ignore"_id, "tuple"}});
    }

    void read(const SourceFile& file, std::string_view header) {
        Tokens code = file.tokens;
        for (const Directive& directive : file.directives) {
            std::fill_n(&code[directive.begin], directive.line.size(), nullptr);
            if (!directive.macro) continue;
            macros.set(directive.macro->name->id, &*directive.macro);
            if (header != predefined_file) global.emplace(directive.macro->name->id, header);
        }
        std::erase(code, nullptr);
        for (const Outline& outline : outline_file(Code(code), store)) {
            for (const Token* name : outline.names) {
                (outline.scope ? in_std : global).emplace(name->id, header);
                if (outline.scope && outline.qualifiers.empty() && !outline.is_using)
                    only_in_std.insert(name->id);
            }
        }
    }

    std::deque<SourceFile> files;
    TokenStore store;
    MacroTable macros;
    std::unordered_map<Symbol, std::string_view> global;
    std::unordered_map<Symbol, std::string_view> in_std;
    std::unordered_set<Symbol> only_in_std;
};

const StandardNames& standard_names() {
    static const StandardNames names;
    return names;
}

}  // namespace

const std::map<std::string, std::string>& stand_in_headers() {
    static const auto headers = [] {
        std::map<std::string, std::string> all{{"cassert", ""}, {"initializer_list", ""}};
        for (const EmbeddedFile& file : stand_in_files())
            if (file.name != predefined_file) all.emplace(file.name, file.text);
        for (const std::string_view name :
             words_of("assert float limits math stddef stdint stdio stdlib string"))
            all.emplace(fmt::format("{}.h", name), fmt::format("#include <c{}>\n", name));
        return all;
    }();
    return headers;
}

const MacroTable& guessed_macros() {
    return standard_names().macros;
}

bool is_host_compiler_macro(std::string_view name) {
    static const NamePatterns patterns(
        "__GNUC_* __GNUG__ __clang_* __GLIBC* _GLIBCXX* __cpp_* __SSE* __AVX* __ARM_* _OPENMP "
        "__SIZEOF_INT128__ __CUDACC_VER_BUILD__ __has_builtin __has_attribute __has_cpp_attribute");
    return patterns.match(name);
}

bool is_missing_under_nvrtc(const Token& macro, const std::vector<std::string>& included) {
    static const NamePatterns compilers(
        "__NVCC__ __GNU* __clang* __GLIBC* _GLIBCXX* __linux* __unix* linux unix __x86_64* __aarch64__ "
        "__SSE* __AVX* __ARM_* _OPENMP __SIZEOF_* __BYTE_ORDER__ __ORDER_* _LP64");
    static const NamePatterns with_own_library("cuda/* cub/* thrust/* cooperative_groups* curand_kernel.h");
    static const NamePatterns not_in_it("M_* FLT_* DBL_* HUGE_VAL* MAXFLOAT RAND_MAX");
    if (compilers.match(macro.text())) return true;
    const auto standard = standard_names().global.find(macro.id);
    if (standard == standard_names().global.end() || macro.id == "assert"_id) return false;
    if (not_in_it.match(macro.text())) return true;
    if (std::ranges::count(included, fmt::format("cuda/std/{}", standard->second)) > 0) return false;
    const auto header =
        std::ranges::find_if(included, [](const std::string& name) { return with_own_library.match(name); });
    if (header == included.end()) return true;
    throw InputError(fmt::format(
        "a condition tests {0}, which <{1}> may or may not give NVRTC; include <cuda/std/{2}> before it",
        macro.text(), *header, standard->second));
}

bool is_nvcc_only_header(std::string_view name) {
    static const NamePatterns libraries("cub/cub.cuh cub/device/*");
    return libraries.match(name) ||
           std::ranges::any_of(nvcc_only_headers, [&](const auto& header) { return header.first == name; });
}

bool is_nvrtc_name_in_thrust(std::string_view name) {
    static const NamePatterns names(
        "complex pair make_pair tuple* make_tuple tie get swap abs arg norm conj polar proj");
    return names.match(name) || is_device_name_in_std(symbol_of(name));
}

bool is_system_header(std::string_view name) {
    static const NamePatterns known(
        "algorithm any array atomic bit bitset cassert cctype cerrno cfloat charconv chrono cinttypes "
        "climits cmath complex concepts condition_variable csignal cstdarg cstdbool cstddef cstdint cstdio "
        "cstdlib cstring ctime deque exception filesystem fstream functional future initializer_list "
        "iomanip ios iosfwd iostream istream iterator limits list locale map memory mutex new numbers "
        "numeric optional ostream queue random ranges ratio regex set span sstream stack stdexcept string "
        "string_view thread tuple type_traits typeinfo unordered_map unordered_set utility valarray "
        "variant vector assert.h complex.h ctype.h dlfcn.h errno.h fcntl.h float.h getopt.h inttypes.h "
        "limits.h malloc.h math.h memory.h omp.h pthread.h sched.h signal.h stdarg.h stdbool.h stddef.h "
        "stdint.h "
        "stdio.h stdlib.h string.h strings.h time.h unistd.h sys/* bits/* builtin_types.h "
        "cooperative_groups.h cooperative_groups/* crt/* cub/* cuComplex.h cublas.h cublas_v2.h cublasLt.h "
        "cuda.h cuda/atomic cuda/barrier cuda/pipeline cuda/ptx cuda/semaphore cuda/latch cuda/functional "
        "cuda/bit cuda/cmath cuda/iterator cuda/memory cuda/numeric cuda/type_traits cuda/utility cuda/warp "
        "cuda/annotated_ptr cuda/std/* cuda_bf16.h cuda_fp16.h cuda_fp4.h cuda_fp8.h "
        "cuda_pipeline.h cuda_pipeline_primitives.h cuda_awbarrier.h cuda_awbarrier_primitives.h "
        "cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h cuda_gl_interop.h cudnn.h cufft.h curand.h "
        "curand_kernel.h cusolverDn.h cusparse.h device_atomic_functions.h device_functions.h "
        "device_launch_parameters.h driver_types.h host_defines.h math_constants.h math_functions.h mma.h "
        "nv/target nvtx3/* sm_* texture_types.h thrust/* vector_functions.h vector_types.h");
    return known.match(name);
}

bool is_header_setting(std::string_view macro) {
    static const NamePatterns settings("__CUDA_NO_* CUDA_NO_HALF _CG_ABI_EXPERIMENTAL CCCL_IGNORE_*");
    return settings.match(macro);
}

bool is_device_name_in_std(Symbol name) {
    return standard_names().in_std.contains(name);
}

bool may_be_built_in_function(std::string_view name) {
    static const NamePatterns built_in(
        "__* atomic* make_* tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* cuC* curand* h2* umin umax "
        "llmin llmax ullmin ullmax rsqrt* rcbrt* rhypot* rnorm* norm norm3d* norm4d* normf normcdf* "
        "sincos* sinpi* cospi* exp10* erf* fdivide* clock* hsqrt hrsqrt hrcp hexp* hlog* hsin hcos htanh "
        "hfloor hceil htrunc hrint");
    return built_in.match(name) || is_device_name_in_std(symbol_of(name));
}

bool may_be_from_namespace(const Token& space, std::string_view name) {
    static const NamePatterns groups(
        "thread_block* thread_group this_* tiled_partition coalesced_* grid_group cluster_group");
    static const NamePatterns tensor_cores("wmma fragment");
    static const NamePatterns cub(
        "Block* Warp* Thread* CacheModified* Load* Store* Shuffle* BLOCK_* WARP_* KeyValuePair ArgMax ArgMin "
        "Sum Max Min Log2 PowerOfTwo Traits NullType Uninitialized");
    static const NamePatterns cuda("atomic atomic_ref barrier pipeline memcpy_async thread_scope*");
    static const NamePatterns thrust("seq complex make_*");
    switch (space.id) {
        case "thrust"_id: return thrust.match(name);
        case "cg"_id:
        case "cooperative_groups"_id: return groups.match(name);
        case "nvcuda"_id: return tensor_cores.match(name);
        case "cub"_id: return cub.match(name);
        case "cuda"_id: return cuda.match(name);
        default: return false;
    }
}

std::string_view vector_type_in(std::string_view name) {
    static const auto elements =
        words_of("ulonglong longlong uchar char ushort short uint int ulong long float double");
    if (name.back() < '1' || name.back() > '4') return {};
    for (const std::string_view element : elements)
        if (name.substr(0, name.size() - 1).ends_with(element))
            return name.substr(name.size() - element.size() - 1);
    return {};
}

void HeaderNeeds::add(std::string_view header) {
    if (std::ranges::find(headers_, header) == headers_.end()) headers_.emplace_back(header);
}

void HeaderNeeds::add_name(const Token& name) {
    const auto& standard = standard_names().global;
    if (const auto found = standard.find(name.id); found != standard.end()) return add(found->second);
    for (const ToolkitHeader& toolkit : toolkit_headers())
        if (toolkit.names.match(name.text())) add(toolkit.header);
}

void HeaderNeeds::add_name_in_std(Symbol name) {
    if (is_device_name_in_std(name)) add(standard_names().in_std.at(name));
}

bool HeaderNeeds::add_name_maybe_in_std(Symbol name) {
    if (!standard_names().only_in_std.contains(name)) return false;
    add_name_in_std(name);
    return true;
}

void HeaderNeeds::note_name_in_cub(std::string_view name) {
    cub_parts_.insert(cub_header_of(name));
}

void HeaderNeeds::add_library(const Token& name, const std::vector<std::string>& included) {
    if (name.id != "cub"_id && name.id != "cuda"_id && name.id != "cooperative_groups"_id &&
        name.id != "thrust"_id)
        return;
    // The rest of Thrust is host code.
    static const NamePatterns device_thrust("thrust/complex.h thrust/pair.h thrust/tuple.h thrust/swap.h");
    const std::string folder = fmt::format("{}/", name.text());
    for (const std::string& header : included) {
        if (!header.starts_with(folder) || (name.id == "thrust"_id && !device_thrust.match(header))) continue;
        // The whole needs nvcc, and NVRTC compiles its parts far sooner.
        if (header != "cub/cub.cuh" || cub_parts_.empty() || cub_parts_.contains(""))
            add(header);
        else
            for (const std::string& part : cub_parts_) add(part);
    }
}

void sort_headers(std::vector<std::string>& headers) {
    std::ranges::sort(headers, {}, [](const std::string& name) {
        return std::pair(stand_in_headers().contains(name), name);
    });
    headers.erase(std::unique(headers.begin(), headers.end()), headers.end());
}

}  // namespace warptune
