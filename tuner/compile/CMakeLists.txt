warptune_library(warptune_compile
    SOURCES assemble.cpp builder.cpp compiler.cpp disk_cache.cpp first_compile.cpp kernel.cpp nvcc.cpp nvrtc.cpp
            open_source.cpp pool.cpp ptx_text.cpp tool_folder.cpp toolkit.cpp
    USES warptune_db warptune_source warptune_ptx warptune_worker)
target_link_libraries(warptune_compile PRIVATE warptune_cuda_headers nlohmann_json::nlohmann_json)
target_compile_definitions(warptune_compile PRIVATE WARPTUNE_CUDA_ROOT="${WARPTUNE_CUDA_ROOT}")
