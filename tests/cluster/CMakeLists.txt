add_library(warptune_quick_driver MODULE EXCLUDE_FROM_ALL quick_driver.cpp)
target_link_libraries(warptune_quick_driver PRIVATE warptune_settings warptune_cuda_headers warptune_test_driver
                      ${CMAKE_DL_LIBS})
target_link_options(warptune_quick_driver PRIVATE LINKER:--no-as-needed)

warptune_command_test(cluster_test SOURCES devices_test.cpp memory_test.cpp ranks_test.cpp USES warptune_db)
add_dependencies(cluster_test warptune_quick_driver)
target_compile_definitions(cluster_test PRIVATE WARPTUNE_QUICK_DRIVER="$<TARGET_FILE:warptune_quick_driver>"
                           WARPTUNE_MPIEXEC="$<$<AND:$<BOOL:${WARPTUNE_MPI}>,$<BOOL:${MPI_C_FOUND}>>:${MPIEXEC_EXECUTABLE}>")
