#include "tuner/program/sources.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/input_error.hpp"
#include "core/parallel.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/program/binary.hpp"
#include "tuner/program/candidate.hpp"
#include "tuner/program/compile_commands.hpp"
#include "tuner/program/compiled_at_run_time.hpp"
#include "tuner/program/source_tree.hpp"
#include "tuner/program/torch_headers.hpp"

namespace warptune::program {
namespace {

namespace fs = std::filesystem;
using Candidates = std::vector<const Candidate*>;

constexpr std::size_t most_read_sources = 2000;
constexpr std::size_t most_proofs = 8;

std::string shown(const fs::path& path) {
    return lies_in(path, ".") ? fs::proximate(path) : path;
}

std::string outdated_text(const fs::path& source, const fs::path& built) {
    return fmt::format("{} is newer than {}; build the program again", shown(source), shown(built));
}

// The search for the kernels of one executable or shared library.
class BinarySearch {
public:
    BinarySearch(const fs::path& binary, const SourceSearch& search, int arch, CompilePool& pool,
                 std::vector<std::string>& notes)
        : binary_(binary), compiled_(binary), search_(search), arch_(arch), pool_(pool), notes_(notes) {}

    void add(const capture::SurveyedKernel& kernel, const capture::Survey& survey, FoundSource& found) {
        const auto is_namesake = [&](const capture::SurveyedKernel& other) {
            return other.symbol == kernel.symbol && other.binary == kernel.binary;
        };
        open_.push_back({&kernel, &found, std::ranges::count_if(survey.kernels, is_namesake)});
    }

    void run() {
        if (search_.compile_commands) {
            look_in_build(*search_.compile_commands);
        } else {
            for (const fs::path& file : compile_commands_near(binary_)) try {
                    look_in_build(file);
                } catch (const InputError& error) {
                    notes_.emplace_back(error.what());
                }
        }
        for (const fs::path& place : search_.places.empty() ? usual_places() : search_.places)
            look_in_tree(place);
        for (const Sought& sought : open_)
            if (sought.found->why_not.empty())
                sought.found->why_not = fmt::format(
                    "no source was found for this kernel of {}; --source or --compile-commands can point to "
                    "it",
                    binary_.filename().string());
    }

private:
    struct Sought {
        const capture::SurveyedKernel* kernel;
        FoundSource* found;
        std::ptrdiff_t namesakes =
            1;  // itself among them; each has other code, and so comes from another unit
        bool is_settled = false;
    };

    // The binary may be in bin/ or build/, beside its sources' folder.
    std::vector<fs::path> usual_places() const {
        std::vector<fs::path> places;
        for (const fs::path& place :
             {binary_.parent_path(), fs::current_path(), binary_.parent_path().parent_path()})
            if (place.has_relative_path() && std::ranges::count(places, place) == 0) places.push_back(place);
        return places;
    }

    void look_in_build(const fs::path& file) {
        if (open_.empty()) return;
        std::vector<BuildUnit> units = read_compile_commands(file);
        std::erase_if(units, [&](const BuildUnit& unit) {
            const auto holds_it = [&](const fs::path& place) { return lies_in(unit.source, place); };
            return compiled_.rules_out(unit.source) ||
                   (!search_.places.empty() && std::ranges::none_of(search_.places, holds_it));
        });
        look_at(units.size(), [&](std::size_t index) { return units[index]; });
    }

    void look_in_tree(const fs::path& place) {
        if (open_.empty()) return;
        const SourceTree tree(place);
        std::vector<fs::path> files = tree.sources();
        if (fs::is_directory(place))
            std::erase_if(files, [&](const fs::path& file) { return compiled_.rules_out(file); });
        look_at(files.size(),
                [&](std::size_t index) { return tree.guess_unit(files[index], search_.compiler_options); });
    }

    void look_at(std::size_t count, const std::function<BuildUnit(std::size_t)>& unit_at) {
        struct Examined {
            std::optional<Candidate> candidate;
            std::vector<bool> defines;
            std::string failure;
        };
        std::vector<const capture::SurveyedKernel*> kernels;
        kernels.reserve(open_.size());
        for (const Sought& sought : open_) kernels.push_back(sought.kernel);
        std::vector<Examined> all(std::min(count, most_read_sources));
        for_each_in_parallel(all.size(), pool_.size(), [&](std::size_t index) {
            Examined& one = all[index];
            try {
                one.defines =
                    one.candidate.emplace(unit_at(index), search_.compiler_options).defines(kernels, pool_);
            } catch (const InputError& error) {
                one.failure = error.what();
            }
        });
        for_each_in_parallel(open_.size(), pool_.size(), [&](std::size_t index) {
            Candidates definers;
            for (const Examined& one : all)
                if (one.failure.empty() && one.defines[index]) definers.push_back(&*one.candidate);
            try {
                choose(open_[index], definers);
            } catch (const InputError& error) {
                open_[index].found->why_not = error.what();
            }
        });
        std::erase_if(open_, [](const Sought& sought) { return sought.is_settled; });
        const auto failed =
            std::ranges::find_if(all, [](const Examined& one) { return !one.failure.empty(); });
        if (!open_.empty() && failed != all.end() && std::ranges::count(notes_, failed->failure) == 0)
            notes_.push_back(failed->failure);
    }

    void choose(Sought& sought, const Candidates& definers) const {
        const capture::SurveyedKernel& kernel = *sought.kernel;
        Candidates with_code, possible;
        for (const Candidate* candidate : definers) {
            const std::optional<bool> has_code = candidate->object_has(kernel);
            if (has_code.value_or(true)) (has_code ? with_code : possible).push_back(candidate);
        }
        // Another build's record may still tell, but this one's options would be wrong.
        if (with_code.empty() && possible.empty()) return;
        sought.is_settled = true;
        if (!with_code.empty()) possible = with_code;

        std::string doubt;
        const Candidate* current = nullptr;
        for (const Candidate* candidate : possible) {
            const fs::path& built = with_code.empty() ? binary_ : candidate->unit().object;
            if (const auto newer = candidate->newer_than(built))
                doubt = outdated_text(*newer, built);
            else if (!current)
                current = candidate;
        }
        if (with_code.empty() && !are_alike(possible, kernel)) doubt = rivals_text(possible);
        if (with_code.empty() && doubt.empty() && std::ssize(possible) < sought.namesakes)
            doubt = fmt::format(
                "the program has {} kernels of this name, and {} was not shown to give this one's code; "
                "--nvcc can give its options",
                sought.namesakes, shown(possible.front()->unit().source));
        if (current && (doubt.empty() || !with_code.empty()))
            return take(*current, !with_code.empty(), *sought.found);

        possible.resize(std::min(possible.size(), most_proofs));
        for (const Candidate* candidate : possible)
            if (candidate->compiles_to(kernel, arch_, pool_)) return take(*candidate, true, *sought.found);
        sought.found->why_not = doubt;
    }

    bool are_alike(const Candidates& candidates, const capture::SurveyedKernel& kernel) const {
        if (candidates.size() == 1) return true;
        std::set<std::string> fingerprints;
        for (const Candidate* candidate : candidates) try {
                fingerprints.insert(candidate->fingerprint(kernel, pool_));
            } catch (const InputError&) {
                return false;
            }
        return fingerprints.size() == 1;
    }

    static std::string rivals_text(const Candidates& candidates) {
        std::vector<std::string> files;
        for (const Candidate* candidate : candidates)
            if (files.size() < most_proofs) files.push_back(shown(candidate->unit().source));
        return fmt::format(
            "{} each define a kernel of this name, and none was shown to give the program's code; --source "
            "can "
            "name the right one, and --nvcc its options",
            fmt::join(files, " and "));
    }

    static void take(const Candidate& candidate, bool is_proved, FoundSource& found) {
        found = {.file = candidate.unit().source,
                 .compiler_options = candidate.options(),
                 .options_are_guessed = candidate.unit().is_guessed,
                 .is_proved = is_proved};
    }

    fs::path binary_;
    CompiledFiles compiled_;
    const SourceSearch& search_;
    int arch_;
    CompilePool& pool_;
    std::vector<std::string>& notes_;
    std::vector<Sought> open_;
};

}  // namespace

void validate(const SourceSearch& search) {
    std::error_code missing;
    for (const fs::path& place : search.places)
        if (!fs::exists(place, missing))
            throw InputError(fmt::format("--source: there is no {}", place.string()));
    if (search.compile_commands) read_compile_commands(*search.compile_commands);
    Problem problem;
    add_compiler_options(search.compiler_options, {}, "the command line", problem);
}

FoundSources find_sources(const std::vector<capture::SurveyedKernel>& kernels, const capture::Survey& survey,
                          const SourceSearch& search, int arch, CompilePool& pool,
                          const fs::path& texts_folder) {
    FoundSources found{.kernels = std::vector<FoundSource>(kernels.size())};
    std::map<std::string, BinarySearch> searches;
    for (std::size_t index = 0; index < kernels.size(); index++) {
        const capture::SurveyedKernel& kernel = kernels[index];
        if (kernel.binary.empty())
            found.kernels[index] =
                source_given_to_nvrtc(kernel, survey, search.compiler_options, texts_folder);
        else if (kernel.code.empty())
            found.kernels[index].why_not =
                "its code cannot be found in its binary, as with -rdc and no -arch=sm_XX, so an edit would "
                "go "
                "unnoticed";
        else
            searches
                .try_emplace(kernel.binary, fs::weakly_canonical(fs::absolute(kernel.binary)), search, arch,
                             pool, found.notes)
                .first->second.add(kernel, survey, found.kernels[index]);
    }
    for (auto& [binary, one] : searches) one.run();
    for_each_in_parallel(kernels.size(), pool.size(), [&](std::size_t index) {
        leave_out_torch_headers(found.kernels[index], kernels[index], pool);
    });
    return found;
}

std::string why_outdated(const Problem& problem, const fs::path& binary, const fs::path& own_folder) {
    const std::optional<fs::path> newer = source_newer_than(problem, binary, own_folder);
    return newer ? outdated_text(*newer, binary) : "";
}

}  // namespace warptune::program
