warptune_library(warptune_device
    SOURCES bench.cpp compatibility.cpp contents.cpp gpu.cpp gpu_bench.cpp gpu_worker.cpp guarded_memory.cpp
            harness.cpp jetson_rails.cpp largest_grid.cpp launchable.cpp messages.cpp meter.cpp order_facts.cpp
            own_error.cpp probe_log.cpp recording.cpp reference.cpp relocation.cpp rules.cpp stochastic.cpp
            scratch_memory.cpp setup.cpp textures.cpp timer.cpp variant_runner.cpp variant_runner_error.cpp
            variant_runner_energy.cpp variant_runner_probe.cpp variation.cpp verifier.cpp workspace.cpp
    USES warptune_compare warptune_generator)
target_link_libraries(warptune_device PRIVATE warptune_cuda_headers nlohmann_json::nlohmann_json)
warptune_embed(warptune_device harness_files harness.cu harness_common.cuh harness_comparing.cu harness_types.hpp)
warptune_embed(warptune_device stochastic_files stochastic_prologue.ptx stochastic_sum.ptx stochastic_widening.ptx)
