# Opened in place of libcuda, through WARPTUNE_LIBCUDA. settings.hpp says how a test steers it.
add_library(warptune_test_driver SHARED EXCLUDE_FROM_ALL
    access.cpp api_device.cpp api_graph.cpp api_launch.cpp api_lookup.cpp api_memory.cpp api_module.cpp
    api_nvml.cpp api_texture.cpp collective.cpp control.cpp decoder.cpp driver.cpp
    execute.cpp floating.cpp integer.cpp layout.cpp loaded_module.cpp memory.cpp movement.cpp numbers.cpp
    queue.cpp settings.cpp texture.cpp)
target_link_libraries(warptune_test_driver PRIVATE warptune_ptx warptune_cuda_headers Threads::Threads)
target_compile_options(warptune_test_driver PRIVATE -O2 -frounding-math)
# Its thread outlives dlclose, and the process that opens it has unoptimised copies of its functions.
target_link_options(warptune_test_driver PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic LINKER:--exclude-libs,ALL)
# As one file in every build, since optimising the same templates many times over is slow.
set_target_properties(warptune_test_driver PROPERTIES CXX_VISIBILITY_PRESET hidden
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(tests warptune_test_driver)

warptune_test(driver_test SOURCES driver_test.cpp interpreter_test.cpp
              USES warptune_test_driver warptune_test_nvrtc)
