# Loaded into the tuner and its workers: staged_faults.hpp says how.
add_library(warptune_stage_watch MODULE EXCLUDE_FROM_ALL stage_watch.cpp)
add_library(warptune_faulty_cuda MODULE EXCLUDE_FROM_ALL faulty_cuda.cpp)
target_link_libraries(warptune_stage_watch PRIVATE warptune_settings ${CMAKE_DL_LIBS})
target_link_libraries(warptune_faulty_cuda PRIVATE warptune_settings warptune_test_driver warptune_test_nvrtc
                      ${CMAKE_DL_LIBS})
# It stands for those two libraries, though it calls neither by name.
target_link_options(warptune_faulty_cuda PRIVATE LINKER:--no-as-needed)
# A preloaded library runs before a sanitizer has started.
set_target_properties(warptune_stage_watch PROPERTIES UNSANITIZED ON)

warptune_command_test(durability_test SOURCES commands_test.cpp sharing_test.cpp workers_test.cpp
                      USES warptune_db)
target_compile_definitions(durability_test PRIVATE WARPTUNE_STAGE_WATCH="$<TARGET_FILE:warptune_stage_watch>"
                           WARPTUNE_FAULTY_CUDA="$<TARGET_FILE:warptune_faulty_cuda>")
add_dependencies(durability_test warptune_stage_watch warptune_faulty_cuda)
