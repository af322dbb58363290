add_library(warptune_strict_cuda MODULE EXCLUDE_FROM_ALL strict_cuda.cpp)
target_link_libraries(warptune_strict_cuda PRIVATE warptune_settings warptune_test_driver warptune_test_nvrtc
                      ${CMAKE_DL_LIBS})
# It stands for those two libraries, though it may call neither by name.
target_link_options(warptune_strict_cuda PRIVATE LINKER:--no-as-needed)

warptune_command_test(platforms_test
    SOURCES drivers_test.cpp packages_test.cpp power_modes_test.cpp shared_folder_test.cpp
    USES warptune::warptune warptune_db)
target_compile_definitions(platforms_test PRIVATE WARPTUNE_STRICT_CUDA="$<TARGET_FILE:warptune_strict_cuda>")
add_dependencies(platforms_test warptune_strict_cuda)
