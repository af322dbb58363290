// Times the lookup library on a copy of a database that is padded to a million measurements.
//
//     lookup_benchmark DATABASE NAME [DEVICE]
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <warptune/warptune.hpp>

#include "db/catalog.hpp"
#include "db/store.hpp"

namespace {

using namespace warptune;
namespace fs = std::filesystem;

constexpr int padding_runs = 200;
constexpr int measurements_per_run = 5000;

struct Cost {
    double elapsed_us = 0;
    double processor_us = 0;  // which other programs on the machine do not add to
};

template <class Work>
Cost median_cost(int repeats, Work work) {
    std::vector<double> elapsed_us;
    std::vector<double> processor_us;
    for (int sample = 0; sample < 101; sample++) {
        const auto start = std::chrono::steady_clock::now();
        const std::clock_t used = std::clock();
        for (int k = 0; k < repeats; k++) work();
        processor_us.push_back(1e6 * static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC / repeats);
        elapsed_us.push_back(
            std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
            repeats);
    }
    return {median(elapsed_us).value, median(processor_us).value};
}

// More runs of the same kernel, each at another size and with the real winner, so a lookup has to rank them.
void pad(const fs::path& file, const Answer& real) {
    if (real.run.subject.sizes.empty())
        throw std::runtime_error("this benchmark needs a kernel that has sizes");
    Store store(file);
    for (int k = 1; k <= padding_runs; k++) {
        RunInfo info{.device = real.run.device, .toolchain = real.run.toolchain, .subject = real.run.subject};
        Value& size = info.subject.sizes.begin()->second;
        size = size.as_int() + k;
        const RunId run = store.begin_run(info);
        Measurement measurement{.config = real.winner.config, .time_us = real.winner.time_us, .samples = 5};
        for (int each = 0; each < measurements_per_run; each++) {
            measurement.config["PADDING"] = each;
            store.add(run, measurement);
        }
        store.finish_run(run, {real.winner}, 1);
    }
}

void measure(const fs::path& file, const char* name, const char* device) {
    const Answer real = Catalog(file).find({.name = name});
    if (real.sizes.empty()) throw std::runtime_error("take a kernel that has sizes");
    Query query = Query(name).device(device);
    for (const auto& [size, value] : real.sizes) query.size({size.c_str(), value.as_int()});
    // Starts the driver, as an application has before it looks anything up.
    check(Database(file.string()).lookup(query).status);
    pad(file, real);

    const Cost first = median_cost(1, [&] { check(Database(file.string()).lookup(query).status); });
    const Database database(file.string());
    const Cost repeated = median_cost(10000, [&] { check(database.lookup(query).status); });
    fmt::print("{} measurements in {} runs, {} MB; match: {}\n", padding_runs * measurements_per_run,
               padding_runs, fs::file_size(file) / 1000000, database.lookup(query).match_name());
    fmt::print("open and first lookup: {:.2f} ms elapsed, {:.2f} ms of processor\n", first.elapsed_us / 1000,
               first.processor_us / 1000);
    fmt::print("repeated lookup: {:.3f} us elapsed, {:.3f} us of processor\n", repeated.elapsed_us,
               repeated.processor_us);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3 && argc != 4) {
        fmt::print(stderr, "usage: lookup_benchmark DATABASE NAME [DEVICE]\n");
        return 2;
    }
    const fs::path copy = fs::temp_directory_path() / fmt::format("warptune-benchmark-{}.db", getpid());
    int status = 0;
    try {
        fs::copy_file(argv[1], copy);
        measure(copy, argv[2], argc == 4 ? argv[3] : nullptr);
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        status = 1;
    }
    fs::remove(copy);
    return status;
}
