#include "tests/driver/settings.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

namespace warptune::sim {
namespace {

std::atomic<int> device_in_use = -1;

std::string environment(const char* name, const char* otherwise = "") {
    const char* value = std::getenv(name);
    return value && *value ? value : otherwise;
}

[[noreturn]] void refuse_setting(const char* name) {
    fmt::print(stderr, "test driver: {} is malformed\n", name);
    std::abort();
}

template <typename Number>
Number number_from(const char* name, Number otherwise) {
    const std::string text = environment(name);
    std::istringstream digits(text.substr(text.starts_with("sm_") ? 3 : 0));
    if (!text.empty() && !(digits >> otherwise)) refuse_setting(name);
    return otherwise;
}

std::vector<std::string> list_from(const char* name, const char* otherwise) {
    std::vector<std::string> items;
    std::istringstream text(environment(name, otherwise));
    for (std::string item; std::getline(text, item, ',');) items.push_back(item);
    return items;
}

std::vector<double> factors_from(const char* name) {
    std::vector<double> factors;
    for (const std::string& item : list_from(name, "1"))
        if (!(std::istringstream(item) >> factors.emplace_back())) refuse_setting(name);
    return factors;
}

template <typename Item>
const Item& item_for(int device, const std::vector<Item>& items) {
    return items[std::clamp<std::ptrdiff_t>(device, 0, std::ssize(items) - 1)];
}

std::string_view without_version(std::string_view entry_point) {
    return entry_point.substr(0, entry_point.find("_v"));
}

struct Cue {
    std::string entry_point;
    long call = 0;
    std::string action;
    int number = 0;  // the error, or the device
};

Cue read_cue() {
    Cue cue;
    std::istringstream text(environment("WARPTUNE_TEST_CUE"));
    if (!std::getline(text, cue.entry_point, ':')) return cue;
    std::getline((text >> cue.call).ignore(), cue.action, '=');
    const bool takes_number = cue.action == "error" || cue.action == "lose";
    if (cue.action != "crash" && cue.action != "hang" && !(takes_number && text >> cue.number))
        refuse_setting("WARPTUNE_TEST_CUE");
    return cue;
}

bool is_first_to_fire() {
    const std::string marker = environment("WARPTUNE_TEST_CUE_ONCE");
    if (marker.empty()) return true;
    const int file = open(marker.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600);
    return file >= 0 && close(file) == 0;
}

void crash() {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
}

}  // namespace

const Settings& settings() {
    static const Settings values{.devices = number_from("WARPTUNE_TEST_DEVICES", 1),
                                 .architecture = number_from("WARPTUNE_TEST_ARCH", 90),
                                 .names = list_from("WARPTUNE_TEST_NAME", "Simulated test device"),
                                 .slowness = factors_from("WARPTUNE_TEST_SLOWNESS"),
                                 .sample_ms = number_from("WARPTUNE_TEST_SAMPLE_MS", 0.0),
                                 .memory_bytes = number_from("WARPTUNE_TEST_MEMORY", std::size_t{256} << 20),
                                 .driver_version = number_from("WARPTUNE_TEST_DRIVER_VERSION", CUDA_VERSION),
                                 .noise = number_from("WARPTUNE_TEST_NOISE", 0.0),
                                 .shuffles = number_from("WARPTUNE_TEST_SHUFFLE", false),
                                 .reuses_addresses = number_from("WARPTUNE_TEST_REUSE", false)};
    return values;
}

const std::string& device_name(int device) {
    return item_for(device, settings().names);
}

void note_device_in_use(int device) {
    device_in_use = device;
}

double slowness() {
    return item_for(device_in_use, settings().slowness);
}

CUresult follow_cue(std::string_view entry_point) {
    static const Cue cue = read_cue();
    static std::atomic<long> calls;
    if (without_version(entry_point) == "cuEventElapsedTime")
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(settings().sample_ms));
    if (cue.action == "lose") {
        if (device_in_use != cue.number || entry_point.starts_with("cuGetError")) return CUDA_SUCCESS;
        if (access(environment("WARPTUNE_TEST_CUE_ONCE").c_str(), F_OK) == 0) return CUDA_ERROR_UNKNOWN;
    }
    if (without_version(entry_point) != without_version(cue.entry_point)) return CUDA_SUCCESS;
    if (++calls != cue.call || !is_first_to_fire()) return CUDA_SUCCESS;
    if (cue.action == "crash") crash();
    if (cue.action == "hang") std::this_thread::sleep_for(std::chrono::seconds(30));
    return cue.action == "lose" ? CUDA_ERROR_UNKNOWN : static_cast<CUresult>(cue.number);
}

void note_peak(std::size_t allocated_bytes, std::size_t modules) {
    static const std::string path = environment("WARPTUNE_TEST_PEAK_FILE");
    static std::size_t peak_bytes = 0;
    static std::size_t peak_modules = 0;
    if (path.empty() || (allocated_bytes <= peak_bytes && modules <= peak_modules)) return;
    std::size_t filed_bytes = 0;
    std::size_t filed_modules = 0;
    std::ifstream(path) >> filed_bytes >> filed_modules;
    peak_bytes = std::max(peak_bytes, std::max(filed_bytes, allocated_bytes));
    peak_modules = std::max(peak_modules, std::max(filed_modules, modules));
    // The process may be killed at any moment.
    const std::string draft = fmt::format("{}.{}", path, getpid());
    std::ofstream(draft) << peak_bytes << ' ' << peak_modules << '\n';
    std::rename(draft.c_str(), path.c_str());
}

}  // namespace warptune::sim
