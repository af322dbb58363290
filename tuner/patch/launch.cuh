// Sends each launch to its kernel's winner, if the program has one that is still current.
//
//     kernel<<<grid, block, shared_bytes, stream>>>(arguments)
//     warptune::launch(kernel, grid, block, shared_bytes, stream)(arguments)
//
// When the program runs, WARPTUNE_PATCH=off leaves every kernel as written, and WARPTUNE_PATCH=routes prints
// which code its launches take.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <initializer_list>

#define WARPTUNE_SPELL_AS_IS(...) #__VA_ARGS__
#define WARPTUNE_SPELL(...) WARPTUNE_SPELL_AS_IS(__VA_ARGS__)

// A winner holds a copy of its kernel's code, so it must learn of any edit to that. No compiler shows a
// program its own text, but the assembler can. That puts those files into the binary, unless
// WARPTUNE_NO_SOURCE_CHECK is defined: then an edit is ignored.
#if defined(__CUDA_ARCH__) || !defined(__ELF__) || defined(WARPTUNE_NO_SOURCE_CHECK)
#define WARPTUNE_EMBED(symbol, path)
#define WARPTUNE_TEXT(symbol) nullptr, nullptr
#else
// Under -ffile-prefix-map, __FILE__ leads nowhere. Such a build defines WARPTUNE_SOURCE_ROOT as this file's
// folder, in quotes.
#ifdef WARPTUNE_SOURCE_ROOT
#define WARPTUNE_FOLDER WARPTUNE_SOURCE_ROOT
#else
#define WARPTUNE_FOLDER __FILE__ ".d/.."
#endif
asm(".macro warptune_embed symbol, path\n"
    ".ifndef \\symbol\\()_begin\n"
    ".pushsection .rodata\n"
    "\\symbol\\()_begin: .incbin \"" WARPTUNE_FOLDER
    "/\\path\"\n"
    "\\symbol\\()_end: .byte 0\n"
#ifndef __clang__  // whose assembler cannot compare labels here
    ".if \\symbol\\()_end == \\symbol\\()_begin\n"
    ".error \"warptune cannot read \\path to check it for edits. If it has moved, tune and apply again. "
    "Under "
    "-ffile-prefix-map, define WARPTUNE_SOURCE_ROOT as the folder of warptune.cuh, in quotes\"\n"
    ".endif\n"
#endif
    ".popsection\n"
    ".endif\n"
    ".endm");
#define WARPTUNE_EMBED(symbol, path)                 \
    asm("warptune_embed " #symbol ", \"" path "\""); \
    extern "C" __attribute__((visibility("hidden"))) const char symbol##_begin[], symbol##_end[];
#define WARPTUNE_TEXT(symbol) symbol##_begin, symbol##_end
#endif

// Each shared library has its own list of winners.
#ifdef __ELF__
#define WARPTUNE_LOCAL __attribute__((visibility("hidden")))
#define WARPTUNE_MAYBE_UNUSED __attribute__((unused))
#else
#define WARPTUNE_LOCAL
#define WARPTUNE_MAYBE_UNUSED
#endif

namespace warptune {

struct TunedText {
    const char *file, *begin, *end;
    const char* names;  // as PassageReader takes them
    unsigned long long digest;
};

struct TunedMacro {
    const char *name, *now, *tuned;
};

inline bool is_patch_mode(const char* mode) {
    const char* given = getenv("WARPTUNE_PATCH");
    return given && strcmp(given, mode) == 0;
}

inline bool step_aside(const char* kernel, const char* changed) {
    if (!is_patch_mode("off"))
        fprintf(stderr,
                "warptune: %s runs as written, since %s has changed since it was tuned. Run `warptune tune` "
                "and `warptune apply` again\n",
                kernel, changed);
    return false;
}

inline bool same_but_for_spaces(const char* first, const char* second) {
    for (;; first++, second++) {
        first += strspn(first, " ");
        second += strspn(second, " ");
        if (*first != *second || !*first) return *first == *second;
    }
}

static inline bool is_current(const char* kernel, std::initializer_list<TunedText> texts,
                              std::initializer_list<TunedMacro> macros) {
    if (is_patch_mode("off")) return false;
    for (const TunedMacro& macro : macros)
        if (!same_but_for_spaces(macro.now, macro.tuned)) return step_aside(kernel, macro.name);
#ifndef WARPTUNE_NO_SOURCE_CHECK
    for (const TunedText& text : texts)
        if (!text.begin || PassageReader(text.begin, text.end, text.names).digest() != text.digest)
            return step_aside(kernel, text.file);
#endif
    static_cast<void>(texts);
    return true;
}

// Each generated file adds one as the program starts.
struct PatchedKernel {
    typedef void (*Function)();

    const char* name;
    Function kernel, launcher;
    bool (*is_current)();
    const char* (*last_route)();
    bool prints_routes;
    const PatchedKernel* next;

    WARPTUNE_LOCAL static const PatchedKernel*& first() {
        static const PatchedKernel* head = nullptr;
        return head;
    }
};

template <class... Parameters>
struct PatchedKernelOf : PatchedKernel {
    typedef cudaError_t (*Launcher)(dim3, dim3, size_t, Parameters..., cudaStream_t);

    WARPTUNE_LOCAL PatchedKernelOf(const char* its_name, void (*its_kernel)(Parameters...),
                                   Launcher its_launcher, bool (*its_check)(), const char* (*its_route)())
        : PatchedKernel{its_name,
                        reinterpret_cast<Function>(its_kernel),
                        reinterpret_cast<Function>(its_launcher),
                        its_check,
                        its_route,
                        is_patch_mode("routes"),
                        first()} {
        first() = this;
    }
};

// For decltype. In a template, GCC would take a parameter's __restrict__ for part of the function's type.
template <class Pointer>
Pointer unrestricted(Pointer);

// What stands between <<< and >>>.
struct Chevrons {
    Chevrons(dim3 its_grid, dim3 its_block, size_t its_shared_bytes = 0, cudaStream_t its_stream = 0)
        : grid(its_grid), block(its_block), shared_bytes(its_shared_bytes), stream(its_stream) {}

    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

namespace {  // so that no other shared library's copy, with its own list, is called

template <class... Parameters>
struct PendingLaunch {
    void (*kernel)(Parameters...);
    Chevrons shape;

    // An error is left for cudaGetLastError.
    void operator()(Parameters... arguments) const {
        const PatchedKernel* patched = PatchedKernel::first();
        while (patched && patched->kernel != reinterpret_cast<PatchedKernel::Function>(kernel))
            patched = patched->next;
        if (!patched || !patched->is_current()) {
            kernel<<<shape.grid, shape.block, shape.shared_bytes, shape.stream>>>(arguments...);
            return;
        }
        // As with <<< >>>, stream 0 is the default stream of the kernel's file, and not of this one.
        const char* const before = patched->prints_routes ? patched->last_route() : nullptr;
        reinterpret_cast<typename PatchedKernelOf<Parameters...>::Launcher>(patched->launcher)(
            shape.grid, shape.block, shape.shared_bytes, arguments..., shape.stream);
        if (before && strcmp(before, patched->last_route()) != 0)
            fprintf(stderr, "warptune: %s takes the route '%s'\n", patched->name, patched->last_route());
    }
};

template <class... Parameters>
PendingLaunch<Parameters...> launch(void (*kernel)(Parameters...), Chevrons shape) {
    return {kernel, shape};
}

template <class... Parameters>
PendingLaunch<Parameters...> launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                    size_t shared_bytes = 0, cudaStream_t stream = 0) {
    return {kernel, {grid, block, shared_bytes, stream}};
}

}  // namespace
}  // namespace warptune
