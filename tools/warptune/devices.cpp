// `warptune devices`
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/units.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/device/gpu_bench.hpp"

namespace warptune {
namespace {

void show_devices(const CommandLine& line) {
    if (!line.operands().empty()) throw InputError("`warptune devices` takes no operand");
    const DeviceList list = list_devices();
    nlohmann::json all = nlohmann::json::array();
    Table table{{"", "name", "arch", "SMs", "memory", "L2", "driver"}};
    for (const DeviceInfo& info : list.devices) {
        const Device& device = info.device;
        const std::string arch = fmt::format("sm_{}", device.arch);
        table.push_back({std::to_string(all.size()), device.name, arch,
                         std::to_string(device.multiprocessors), bytes_text(device.memory_bytes),
                         bytes_text(device.l2_bytes), "CUDA " + version_text(info.driver)});
        all.push_back({{"device", all.size()},
                       {"name", device.name},
                       {"arch", arch},
                       {"multiprocessors", device.multiprocessors},
                       {"memory_bytes", device.memory_bytes},
                       {"l2_bytes", device.l2_bytes},
                       {"driver", info.driver}});
    }
    if (line.has("json"))
        print_json(all);
    else
        fmt::print("{}",
                   list.devices.empty() ? fmt::format("No GPU: {}.\n", list.why_none) : table_text(table));
}

}  // namespace

Command devices_command() {
    return {"devices", "", "Show this machine's GPUs", {json_option}, show_devices};
}

}  // namespace warptune
