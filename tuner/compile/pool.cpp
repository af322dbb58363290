#include "tuner/compile/pool.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "core/json_text.hpp"
#include "tuner/compile/disk_cache.hpp"
#include "tuner/compile/nvcc.hpp"
#include "tuner/compile/toolkit.hpp"

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompilerInfo, version, library, archs, makes_cubin, include_dirs, nvcc)

namespace {

// NVRTC's memory grows a little with every program.
constexpr int requests_per_worker = 400;
constexpr std::uint64_t worker_memory_bytes = std::uint64_t{400} << 20;

Message encode_request(const CompileRequest& request) {
    const nlohmann::json header{{"names", request.names},         {"options", request.options},
                                {"arch", request.arch},           {"ptx_only", request.ptx_only},
                                {"with_nvcc", request.with_nvcc}, {"macros_only", request.macros_only}};
    return {"compile", json_text(header), request.source};
}

CompileRequest decode_request(const Message& message) {
    const auto header = nlohmann::json::parse(message.at(1));
    return {.source = message.at(2),
            .names = header.at("names"),
            .options = header.at("options"),
            .arch = header.at("arch"),
            .ptx_only = header.at("ptx_only"),
            .with_nvcc = header.at("with_nvcc"),
            .macros_only = header.at("macros_only")};
}

Message encode_binary(Binary binary) {
    const nlohmann::json header{{"outcome", binary.outcome}, {"symbols", binary.symbols}};
    return {header.dump(), std::move(binary.log), std::move(binary.ptx), std::move(binary.cubin)};
}

Binary decode_binary(Message message) {
    const auto header = nlohmann::json::parse(message.at(0));
    return {.outcome = header.at("outcome"),
            .log = std::move(message.at(1)),
            .ptx = std::move(message.at(2)),
            .cubin = std::move(message.at(3)),
            .symbols = header.at("symbols")};
}

// nvcc takes seconds, and a capture, its replay and each run of tuning ask it the same things.
Message answer_compile(const Message& message, Compiler& compiler) {
    const CompileRequest request = decode_request(message);
    if (!request.with_nvcc) return encode_binary(compiler.compile(request));
    const CompilerInfo& info = compiler.info();
    const std::string key =
        hash_text(fmt::format("{} {} {} {} {}", WARPTUNE_VERSION, info.makes_cubin,
                              nvcc_identity(info.nvcc, request.options), message.at(1), message.at(2)));
    DiskCache cache(default_cache_folder(), default_cache_bytes);
    if (const std::optional<std::string> known = cache.get(key)) return nlohmann::json::from_cbor(*known);
    Binary binary = compiler.compile(request);
    const bool built = binary.built();
    Message answer = encode_binary(std::move(binary));
    if (built) {
        std::string bytes;
        nlohmann::json::to_cbor(answer, bytes);
        cache.put({key}, bytes);
    }
    return answer;
}

}  // namespace

CompilePool::CompilePool(std::size_t size, double deadline_s)
    : size_(size), deadline_s_(deadline_s), idle_(size) {}

CompilePool::~CompilePool() {
    cancel();
    warming_.clear();
    for (const Slot& slot : idle_)
        if (slot.worker) slot.worker->kill();
}

Reply CompilePool::call(const Message& request) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return !idle_.empty(); });
    const std::stop_token stop = stop_.get_token();
    if (stop.stop_requested()) return {.outcome = Reply::Outcome::cancelled};
    // Running workers are at the back, so that few are started when few are needed.
    Slot slot = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();

    const auto give_back = [&](Slot* used) {
        const std::lock_guard guard(mutex_);
        idle_.insert(used->worker ? idle_.end() : idle_.begin(), std::move(*used));
        freed_.notify_all();
    };
    const std::unique_ptr<Slot, decltype(give_back)> lease(&slot, give_back);
    const auto ask = [&] {
        if (!slot.worker) slot = {.worker = std::make_unique<Worker>("compile")};
        Reply reply = slot.worker->call(request, deadline_s_, stop);
        if (reply.outcome != Reply::Outcome::answered || ++slot.requests == requests_per_worker)
            slot.worker.reset();
        return reply;
    };
    // A worker that dies may have been killed from outside, through no fault of this request.
    Reply reply = ask();
    return reply.outcome == Reply::Outcome::died ? ask() : reply;
}

const CompilerInfo& CompilePool::info() {
    const std::lock_guard lock(info_mutex_);
    if (info_) return *info_;
    const Reply reply = call({"info"});
    if (reply.outcome != Reply::Outcome::answered)
        throw std::runtime_error(fmt::format("NVRTC does not start: its worker ended with {}", reply.cause));
    return info_.emplace(nlohmann::json::parse(reply.message.at(0)).get<CompilerInfo>());
}

Binary CompilePool::compile(const CompileRequest& request) {
    Reply reply = call(encode_request(request));
    if (reply.outcome == Reply::Outcome::answered) return decode_binary(std::move(reply.message));
    Binary lost{.outcome = Binary::Outcome::lost, .log = "cancelled"};
    if (reply.outcome == Reply::Outcome::died)
        lost.log = fmt::format("the compiler ended with {}", reply.cause);
    if (reply.outcome == Reply::Outcome::late)
        lost.log = fmt::format("the compiler took over {:g} s (--compile-timeout)", deadline_s_);
    return lost;
}

void CompilePool::share(std::size_t pools) {
    size_ = std::max<std::size_t>(size_ / pools, 1);
    idle_.resize(size_);
}

void CompilePool::warm_up() {
    for (std::size_t k = 0; k < size_; k++)
        warming_.emplace_back([this] {
            try {
                call({"warm up"});
            } catch (const std::exception&) {
                // The first real request meets the same error, and reports it.
                return;
            }
        });
}

void CompilePool::cancel() {
    const std::lock_guard lock(mutex_);
    stop_.request_stop();
}

void CompilePool::resume() {
    const std::lock_guard lock(mutex_);
    stop_ = {};
}

std::uint64_t available_memory_bytes() {
    std::ifstream table("/proc/meminfo");
    std::string word;
    std::uint64_t kibibytes = 0;
    while (table >> word)
        if (word == "MemAvailable:" && table >> kibibytes) return kibibytes << 10;
    return UINT64_MAX;
}

std::size_t default_pool_size() {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 2;
    // Half of the free memory is left alone, since a Jetson's GPU takes its buffers from it.
    const std::uint64_t by_memory = available_memory_bytes() / 2 / worker_memory_bytes;
    return std::clamp<std::size_t>(std::min<std::uint64_t>(cores > 2 ? cores - 1 : cores, by_memory), 1, 32);
}

void serve_compiles() {
    // The GPU worker and the search must never wait for a core.
    setpriority(PRIO_PROCESS, 0, 10);
    // Each compile would otherwise hand its memory back, and the next fault it in again.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    std::unique_ptr<Compiler> compiler;
    serve([&](const Message& request) -> Message {
        if (!compiler) compiler = open_compilers();
        const CompilerInfo& info = compiler->info();
        if (request.at(0) == "compile") return answer_compile(request, *compiler);
        if (request.at(0) == "warm up")
            compiler->compile({.source = "__global__ void empty() {}", .arch = info.archs.front()});
        return {nlohmann::json(info).dump()};
    });
}

}  // namespace warptune
