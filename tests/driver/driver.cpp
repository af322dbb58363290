#include "tests/driver/driver.hpp"

#include <fmt/core.h>

#include <mutex>

namespace warptune::sim {
namespace {

Driver* the_driver = nullptr;  // never destroyed, as its queue demands
std::mutex entry_mutex;

bool is_sticky(CUresult error) {
    return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_LAUNCH_TIMEOUT ||
           error == CUDA_ERROR_ASSERT ||
           (error >= CUDA_ERROR_HARDWARE_STACK_ERROR && error <= CUDA_ERROR_LAUNCH_FAILED);
}

void check_needs(Needs needs) {
    if (needs == Needs::nothing) return;
    require(the_driver != nullptr, CUDA_ERROR_NOT_INITIALIZED);
    if (needs == Needs::initialisation) return;
    require(current_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
    const CUresult error = the_driver->queue.error();
    require(error == CUDA_SUCCESS, error);
}

}  // namespace

Stream Driver::check_stream(CUstream stream) {
    const bool is_default = reinterpret_cast<std::uintptr_t>(stream) <= 2;
    return is_default ? Stream() : streams.at(stream);
}

void Driver::submit(CUstream stream, Node work) {
    Graph* const capture = check_stream(stream).capture;
    if (!capture) return void(queue.submit(std::move(work.task)));
    if (!capture->nodes.empty()) work.dependencies = {&capture->nodes.back()};
    capture->nodes.push_back(std::move(work));
}

void Driver::wait_for(Queue::Ticket ticket) {
    queue.wait_for(ticket);
    require(queue.error() == CUDA_SUCCESS, queue.error());
}

Driver& driver() {
    return *the_driver;
}

void initialise_driver() {
    if (!the_driver) the_driver = new Driver;
}

CUcontext& current_context() {
    thread_local CUcontext context = nullptr;
    return context;
}

CUresult enter(std::string_view entry_point, Needs needs, const std::function<void()>& body) {
    const CUresult cued = follow_cue(entry_point);
    const std::lock_guard lock(entry_mutex);
    if (the_driver && is_sticky(cued)) the_driver->queue.fail(cued);
    if (cued != CUDA_SUCCESS) return cued;
    try {
        check_needs(needs);
        body();
        if (the_driver) note_peak(the_driver->memory.used_bytes(), the_driver->modules.all().size());
        return CUDA_SUCCESS;
    } catch (const Failure& failure) {
        return failure.code;
    } catch (const std::bad_alloc&) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    } catch (const std::runtime_error& error) {
        fmt::print(stderr, "test driver: {}\n", error.what());
        return CUDA_ERROR_INVALID_PTX;
    }
}

}  // namespace warptune::sim
