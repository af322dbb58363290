#include "tests/differential/harness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <thread>

#include "tests/differential/platform.hpp"

namespace warptune::differential {
namespace {

constexpr double compile_deadline_s = 120;

// Other tests run beside those on the test driver.
std::size_t job_threads() {
    return platform().on_gpu() ? default_pool_size() : 2;
}

}  // namespace

Harness::Harness() : compilers_(job_threads(), compile_deadline_s) {}

std::filesystem::path Harness::folder(const std::string& name) const {
    std::filesystem::create_directories(scratch_ / name);
    return scratch_ / name;
}

void Harness::for_each(std::size_t count, const std::function<std::string(std::size_t)>& describe,
                       const std::function<void(std::size_t)>& job) {
    CUdevice device = 0;
    CUcontext context = nullptr;
    cuda().device(&device, 0);
    cuda().retain_context(&context, device);
    std::atomic<std::size_t> next = 0;
    std::vector<std::jthread> threads(job_threads());
    for (std::jthread& thread : threads)
        thread = std::jthread([&] {
            cuda().set_context.unchecked(context);
            for (std::size_t k = next++; k < count && !has_faulted_; k = next++) {
                try {
                    job(k);
                } catch (const std::exception&) {
                    check([&] { return describe(k); }, [] { throw; });
                }
            }
        });
}

bool Harness::check(const std::function<std::string()>& describe, const std::function<void()>& work) {
    const std::lock_guard lock(device_mutex_);
    if (has_faulted_) return false;
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        has_faulted_ = cuda().synchronize.unchecked(nullptr) != CUDA_SUCCESS;
        ADD_FAILURE() << error.what() << (has_faulted_ ? "\nThat fault ends the test.\n" : "\n")
                      << describe();
        return false;
    }
}

void Harness::count(const std::string& what) {
    const std::lock_guard lock(counts_mutex_);
    counts_[what]++;
}

int Harness::counted(const std::string& what) const {
    const std::lock_guard lock(counts_mutex_);
    return counts_.contains(what) ? counts_.at(what) : 0;
}

void Harness::count_call(const std::string& runner, const std::string& route) {
    const std::lock_guard lock(counts_mutex_);
    calls_[runner][route]++;
}

int Harness::calls(const std::string& runner) const {
    const std::lock_guard lock(counts_mutex_);
    int all = 0;
    if (calls_.contains(runner))
        for (const auto& [route, count] : calls_.at(runner)) all += count;
    return all;
}

int Harness::calls(const std::string& runner, const std::string& route) const {
    const std::lock_guard lock(counts_mutex_);
    return calls_.contains(runner) && calls_.at(runner).contains(route) ? calls_.at(runner).at(route) : 0;
}

void Harness::print_totals() const {
    const auto listed = [](const std::map<std::string, int>& counts) {
        std::vector<std::string> items;
        items.reserve(counts.size());
        for (const auto& [what, count] : counts) items.push_back(fmt::format("{} {}", count, what));
        return fmt::format("{}", fmt::join(items, ", "));
    };
    fmt::print("On {}: {}\n", describe(gpu_.info().device), listed(counts_));
    for (const auto& [runner, routes] : calls_)
        fmt::print("{}: {} calls: {}\n", runner, calls(runner), listed(routes));
}

void DifferentialTest::SetUp() {
    try {
        harness.emplace();
    } catch (const NoGpu& error) {
        if (!platform().on_gpu()) throw;
        GTEST_SKIP() << error.what();
    }
}

}  // namespace warptune::differential
