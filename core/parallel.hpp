// Spreads independent pieces of work over threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace warptune {

// Calls `work` with each index below `count`. What it throws is thrown here, once all threads have ended.
template <class Work>
void for_each_in_parallel(std::size_t count, std::size_t threads, const Work& work) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> running(std::min(count, threads));
    for (std::future<void>& one : running)
        one = std::async(std::launch::async, [&] {
            for (std::size_t index = 0; (index = next++) < count;) work(index);
        });
    for (std::future<void>& one : running) one.get();
}

}  // namespace warptune
