add_subdirectory(hooks)
add_subdirectory(run)
add_subdirectory(record)

# Goes into other people's programs by LD_PRELOAD, and shows them only the functions that it stands in for.
# Binding at once keeps the dynamic linker out of a first launch.
add_library(warptune_preload MODULE clients.cpp graph_verifier.cpp nvrtc_sources.cpp)
target_link_libraries(warptune_preload PRIVATE warptune_hooks warptune_recorder warptune_run ${WARPTUNE_SHARED_SQLITE})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(warptune_preload PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed
                    LINKER:-Bsymbolic-functions LINKER:-z,now)
set_target_properties(warptune_preload PROPERTIES LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(warptune warptune_preload)
install(TARGETS warptune_preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/warptune)
